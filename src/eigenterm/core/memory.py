"""Measuring peak memory."""

import threading
from contextlib import suppress
from typing import Self

import psutil


class PeakMemory:
    """Samples resident memory while a block runs; the system's own peak cannot be reset per block."""

    def __init__(self, children: bool = False) -> None:
        self.megabytes = 0
        self._children = children
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._sampler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._sampler.join()
        self._sample()

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            self._sample()

    def _sample(self) -> None:
        own = psutil.Process()
        resident = own.memory_info().rss
        for child in own.children(recursive=True) if self._children else ():
            with suppress(psutil.NoSuchProcess):
                resident += child.memory_info().rss
        self.megabytes = max(self.megabytes, resident >> 20)
