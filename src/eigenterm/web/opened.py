"""What is open between requests. Each request reads its build's pointer, so a rebuild shows at once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, TypeVar

from eigenterm.store.catalog import Build

T = TypeVar("T")


@dataclass
class _Slot(Generic[T]):
    build: Build
    value: T | None = None
    lock: Lock = field(default_factory=Lock)


class Opened(Generic[T]):
    """`open(build, *arguments)` for the few builds used last, each opened once however many threads ask."""

    def __init__(self, open: Callable[..., T], capacity: int = 4) -> None:
        self._open, self._capacity = open, capacity
        self._slots: OrderedDict[Hashable, _Slot[T]] = OrderedDict()
        self._lock = Lock()

    def __call__(self, build: Build, *arguments: Any) -> T:
        key = (build.name, build.experiment, *arguments)
        with self._lock:
            slot = self._slots.pop(key, None)
            if slot is None or slot.build != build:
                slot = _Slot(build)
            self._slots[key] = slot
            if len(self._slots) > self._capacity:
                self._slots.popitem(last=False)
        with slot.lock:
            if slot.value is None:
                slot.value = self._open(build, *arguments)
            return slot.value
