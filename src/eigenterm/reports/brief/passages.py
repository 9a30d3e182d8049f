"""A few words of a report, to show."""

AROUND = 90  # characters on either side


def passage(text: str, start: int, end: int) -> str:
    """The place with its surroundings, cut between words."""
    first, last = max(0, start - AROUND), end + AROUND
    words = text[first:last].split()
    opening, closing = ["…"] * (first > 0), ["…"] * (last < len(text))
    return " ".join(opening + words[len(opening) : len(words) - len(closing)] + closing)
