"""What a cell's text means, whatever program saved it."""

import re
import unicodedata
from decimal import Decimal

from eigenterm.files.export import is_like_formula
from eigenterm.files.headers import header_key

# How spreadsheets, R, data frames, databases and people write an empty cell, in lower case.
MISSING = frozenset(("", "-", "--", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n"))

_INVISIBLE = str.maketrans({"\0": None, "\u200b": None, "\ufeff": None, "\xa0": " ", "\u202f": " "})
_TRUTHS = dict.fromkeys(("yes", "y", "true", "t"), True) | dict.fromkeys(("no", "n", "false", "f"), False)
_EXPONENT = re.compile(r"[1-9](?:[.,](\d+))?[eE]\+(\d{1,3})")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_DECIMAL_ZEROS = re.compile(r"(\d+)[.,]00?")
_WHOLE = re.compile(r"(-?\d{1,3}([,. '’])\d{3}(?:\2\d{3}){0,4}|-?\d{1,15})(?:[.,]0+)?")
_LONGEST_DOTTED_CODE = 3  # digits before the dot, as in ICD-9's 250.0, which is not 250


class Rounded(Exception):
    """A spreadsheet has dropped an id's last digits."""


def clean(cell: str) -> str:
    """A cell without outer spaces, invisible characters or the guard that our own CSV files add."""
    if not cell.isascii() or "\0" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    return unguarded(cell).strip() if cell[:1] == "'" else cell


def without_invisibles(block: bytes) -> bytes:
    """Lines of UTF-8 with plain spaces, as `clean` leaves them, for the readers that take whole blocks."""
    for code, plain in _INVISIBLE.items():
        mark = chr(code).encode()
        if mark[0] in block and mark[-1] in block:  # single bytes are found much faster
            block = block.replace(mark, b" " if plain else b"")
    return block


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and is_like_formula(cell[1:]) else cell


def as_id(cell: str, may_be_dotted: bool = False) -> str:
    """An id that a program took for a number, as it was: `1234.0`, `1,234` and `1.234E+03` give `1234`."""
    if cell.isdecimal():
        return unicodedata.normalize("NFKC", cell)  # full-width digits
    if cell.lower() in MISSING:
        return ""
    if number := _EXPONENT.fullmatch(cell):
        if len(number[1] or "") < int(number[2]) or int(number[2]) >= 15:
            raise Rounded
        return str(int(Decimal(cell.replace(",", "."))))
    if (number := _DECIMAL_ZEROS.fullmatch(cell)) and (
        len(number[1]) > _LONGEST_DOTTED_CODE or not may_be_dotted
    ):
        return number[1]
    return cell.replace(",", "") if _THOUSANDS.fullmatch(cell) else cell


def whole_number(cell: str) -> int | None:
    """A count, however it was formatted: `1200.0`, `1,200`, `1.200` and `1.2E+03` give 1200."""
    cell = clean(cell)
    if (written := _EXPONENT.fullmatch(cell)) and len((written[1] or "").rstrip("0")) <= int(written[2]) < 15:
        return int(Decimal(cell.replace(",", ".")))
    return int(re.sub(r"[^\d-]", "", whole[1])) if (whole := _WHOLE.fullmatch(cell)) else None


def are_whole_numbers(cells: list[str]) -> bool:
    """Whether the dots in a column come from a data frame's `7.0`, and not from codes such as 250.0."""
    dotted = [cell for cell in cells if "." in cell]
    return all(re.fullmatch(r"[1-9]\d*\.0", cell) for cell in dotted) and any(
        not re.fullmatch(r"\d{2,3}\.0", cell) for cell in dotted
    )


def are_codes(cells: list[str]) -> bool:
    """Whether most of a column is like `J45.909` or `22298006`, and not like `asthma` or `T2DM`."""
    codes = sum(bool(re.fullmatch(r"([A-Za-z]+[:_]|[A-Za-z]{0,2})\d[\d.-][\w.-]*", cell)) for cell in cells)
    return 2 * codes > sum(map(bool, cells))


def is_total(cells: list[str]) -> bool:
    """Whether a row is a spreadsheet's sums, such as `Total,,1248`."""
    if cells[0][:16].strip(" :").lower() not in ("total", "totals", "grand total", "subtotal"):
        return False
    others = "".join(cells[1:])
    return any(map(str.isdigit, others)) and not any(map(str.isalpha, others))


def yes_or_no(cell: str) -> bool | None:
    """The meaning of yes/no, true/false or 1/0, however a spreadsheet formatted it."""
    try:
        return {1.0: True, 0.0: False}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _TRUTHS.get(header_key(cell))


def listed(cell: str) -> list[str]:
    """The values of a cell that joins several with `|`."""
    return [value for part in cell.split("|") if (value := part.strip())]
