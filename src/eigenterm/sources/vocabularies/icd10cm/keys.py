"""A code's key, which is the code without its dot, and its seventh character."""

from collections import defaultdict
from collections.abc import Mapping

SEVEN = 7  # characters of a code that ends in a seventh character; X pads a shorter one up to it


def key_of(code: str) -> str:
    return code.replace(".", "").upper()


def dotted(key: str) -> str:
    return f"{key[:3]}.{key[3:]}" if key[3:] else key


def stems_by_key(titles: Mapping[str, str]) -> dict[str, str]:
    """For each code that ends in a seventh character, the code without it: S022 for S022XXA.

    Such codes' titles differ only in how they end. A few codes, such as Z86.0101, are just seven long.
    """
    groups = defaultdict(list)
    for key in titles:
        if len(key) == SEVEN and "-" not in key:
            groups[key[:-1].rstrip("X")].append(key)
    return {
        key: stem
        for stem, keys in groups.items()
        if any(key[-1].isalpha() for key in keys)
        or len({titles[key].rpartition(", ")[0] for key in keys}) == 1
        for key in keys
    }
