"""Generated reports in FDA's file format, at any size. They serve for timing only."""

from contextlib import ExitStack
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FIRST_KEY = 10_000_000
BATCH = 20_000
COMMON_WORDS = (
    "THE WAS AND OF TO A THAT IN PATIENT REPORTED IT NOT DEVICE ON NO FOR WITH IS PUMP AN ALARM DURING "
    "INFUSION CUSTOMER AIR LINE OCCLUSION BATTERY ERROR INJURY RETURNED FAILED REPLACED TUBING DOSE"
)
VOCABULARY = 2_000_000
PUMP_CODE = "FRN"
PUMP_EVERY = 25  # every 25th report is on an infusion pump
TWIN_SHARE = 0.1
REPORTS_PER_LOT = 2

_MASTER = {
    0: "MDR_REPORT_KEY",
    2: "REPORT_NUMBER",
    3: "REPORT_SOURCE_CODE",
    7: "DATE_RECEIVED",
    11: "DATE_OF_EVENT",
    56: "EVENT_TYPE",
    65: "MANUFACTURER_NAME",
    79: "PMA_PMN_NUM",
    82: "NOE_SUMMARIZED",
}
_DEVICE = {
    0: "MDR_REPORT_KEY",
    4: "DEVICE_SEQUENCE_NO",
    8: "DATE_RECEIVED",
    9: "BRAND_NAME",
    10: "GENERIC_NAME",
    11: "MANUFACTURER_D_NAME",
    22: "MODEL_NUMBER",
    24: "LOT_NUMBER",
    28: "DEVICE_REPORT_PRODUCT_CODE",
}
_TEXT = {0: "MDR_REPORT_KEY", 1: "MDR_TEXT_KEY", 2: "TEXT_TYPE_CODE", 5: "FOI_TEXT"}
# The columns that we fill, and the real files' widths.
_FILES = {"mdrfoi.txt": (_MASTER, 86), "device.txt": (_DEVICE, 34), "foitext.txt": (_TEXT, 6)}


def write_maude_files(
    folder: Path, reports: int, seed: int = 0, words: int = 80, first_key: int = FIRST_KEY
) -> list[Path]:
    """Write master, device and text files. Keys count up from `first_key`.

    Each report has a description of about `words` words, and every other one a manufacturer's narrative too.
    Words follow Zipf's law, so the vocabulary grows with the text. Twins differ in their last word.
    """
    random = np.random.default_rng(seed)
    vocabulary = _vocabulary()
    other_codes = vocabulary[1000:1600].filter(pc.not_equal(vocabulary[1000:1600], PUMP_CODE))
    days = pa.array([f"{date(2015, 1, 1) + timedelta(days=day):%m/%d/%Y}" for day in range(3700)])
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in _FILES}
        for name, (columns, width) in _FILES.items():
            files[name].write(
                "|".join(columns.get(at, f"FIELD_{at}") for at in range(width)).encode() + b"\r\n"
            )
        for start in range(0, reports, BATCH):
            number = np.arange(start, min(start + BATCH, reports))
            keys = pa.array(number + first_key).cast(pa.string())
            received = 40 + number * 3650 // reports
            product = np.where(number % PUMP_EVERY, 1 + random.integers(500, size=len(number)), 0)
            codes = pc.if_else(product == 0, PUMP_CODE, other_codes.take(product))
            happened = days.take(received - random.integers(40, size=len(number)))
            kinds = pa.array(["M", "IN", "D"]).take(random.choice(3, len(number), p=[0.63, 0.36, 0.01]))
            names = vocabulary.take(product + 50_000)
            day, maker, generic = days.take(received), _join(names, " MEDICAL"), _join(names, " DEVICE")
            premarket, model, lot = (
                _join(letter, pa.array(numbers).cast(pa.string()))
                for letter, numbers in (
                    ("K", product + 100_000),
                    ("M", product),
                    ("L", number // REPORTS_PER_LOT),
                )
            )
            report_number = _join("1234567-2020-", keys)
            rows = [
                ("mdrfoi.txt", [keys, report_number, "M", day, happened, kinds, maker, premarket, "1"]),
                ("device.txt", [keys, "1", day, names, generic, maker, model, lot, codes]),
            ]
            for kind, owners in (("D", keys), ("N", keys[::2])):
                texts = _texts(random, vocabulary, len(owners), words)
                rows.append(("foitext.txt", [owners, _join(owners, str(ord(kind))), kind, texts]))
            for name, fields in rows:
                files[name].write(_lines(fields, *_FILES[name]))
    return [folder / name for name in _FILES]


def _vocabulary() -> pa.Array:
    """Common words, then every string of three letters, then longer ones."""
    number = np.arange(VOCABULARY)
    letters = (number[:, None] // 26 ** np.arange(7) + np.arange(7) * (1 + number[:, None] % 26)) % 26 + ord(
        "A"
    )
    letters[number < 26**3, 3:] = 0
    invented = pa.array(letters.astype(np.uint8).view("S7").ravel()).cast(pa.string())
    return pa.concat_arrays([pa.array(COMMON_WORDS.split()), invented])


def _texts(random: np.random.Generator, vocabulary: pa.Array, count: int, words: int) -> pa.Array:
    lengths = 5 + random.gamma(2, max(words - 5, 1) / 2, count).astype(np.int32)
    offsets = np.append(0, lengths.cumsum()).astype(np.int32)
    # The inverse of the distribution in which rank r has a chance near (r + 3) ** -1.35.
    ranks = (3 * ((1 - random.random(offsets[-1])) ** (-1 / 0.35) - 1)).clip(max=1e15).astype(np.int64)
    bodies = pc.binary_join(pa.ListArray.from_arrays(offsets, vocabulary.take(ranks % VOCABULARY)), " ")
    is_twin = random.random(count) < TWIN_SHARE
    source = np.where(is_twin, random.integers(max(count // 100, 1), size=count), np.arange(count))
    return _join(bodies.take(source), " ", vocabulary.take(random.integers(5000, size=count)), ".")


def _join(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _lines(fields: list, columns: dict[int, str], width: int) -> pa.Buffer:
    places = [*columns, width - 1]
    gaps = ["|" * (after - before) for before, after in pairwise(places)]
    lines = _join(*(piece for pair in zip(fields, gaps, strict=True) for piece in pair), "\r\n")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
