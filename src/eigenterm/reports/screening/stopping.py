"""When to stop reading: a test on the run of uninteresting reports since the last interesting one.

Assume that the ranking is no worse than chance: with j interesting cards among N unread, the next one is
interesting with probability at least j / N. A run that covers a share f of the unread cards then misses all
j with probability at most (1 - f)^j, which bounds the hypergeometric probability that Callaghan and
Müller-Hansen (2020) test. The analyst looks after every card, so every j that falls short of the target is
a chance to stop too early. Summing over j >= K, the fewest missing cards that fall short, gives

    p = (1 - f)^K / f

and stopping once p < 1 - confidence is wrong at most that often, however often one looks.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from eigenterm.core.errors import UserError

TELLING_RECALL = 0.5  # a lower bound below this tells the analyst nothing


@dataclass(frozen=True)
class Stopping:
    """Counts are of cards, so a group of near-duplicates counts once."""

    can_stop: bool
    p_value: float
    recall_at_least: float  # with the rule's confidence, recall is between this and 1
    missing_at_most: int
    more_to_read: int  # to be able to stop, if none of them is interesting
    message: str


@dataclass(frozen=True)
class StoppingRule:
    recall: float = 0.95
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not (0 < self.recall <= 1 and 0.5 <= self.confidence < 1):
            raise UserError("Recall must be above 0 and at most 1, and confidence from 0.5 to below 1.")

    def shortfall(self, found: int) -> int:
        """The fewest missing cards that would put recall below the target."""
        return math.floor(found / self.recall - found + 1e-9) + 1

    def p_value(self, found: int, unread: int, passed_over: float) -> float:
        """`passed_over` is 1 - f: the chance that one given card would have escaped the run."""
        missing = self.shortfall(found)
        return 0.0 if unread < missing else _bound(passed_over, missing)

    def can_stop(self, found: int, unread: int, passed_over: float) -> bool:
        return self.p_value(found, unread, passed_over) < 1 - self.confidence

    def judge(self, found: int, unread: int, passed_over: float) -> Stopping:
        risk = 1 - self.confidence
        missing = bisect_left(range(1, unread + 1), True, key=lambda count: _bound(passed_over, count) < risk)
        more = bisect_left(
            range(unread),
            True,
            key=lambda read: self.can_stop(found, unread - read, passed_over * (1 - read / unread)),
        )
        least = found / (found + missing) if missing else 1.0
        claim = f"With {self.confidence * 100:g}% confidence,"
        between = f"between {math.floor(least * 100 + 1e-9)}% and 100%"
        if not unread:
            message = "Every report with text has been read."
        elif not found and not more:
            message = f"Nothing interesting has been found. {claim} nothing interesting is left."
        elif not found:
            message = "Nothing interesting has been found yet, so recall cannot be estimated."
        elif more and least < TELLING_RECALL:
            message = f"It is too early to stop: all that this rule can say is that recall is {between}."
        else:
            message = f"{claim} recall is {between}."
        if unread and not more:
            message += " You can stop."
        elif unread and found:
            message += f" To claim {self.recall * 100:g}% takes {more:,} more cards, if none is interesting."
        return Stopping(not more, self.p_value(found, unread, passed_over), least, missing, more, message)


def chance_of_escape(unread_at_each_read: Iterable[int]) -> float:
    """The chance that random reads would pass over one given card."""
    return math.prod(1 - 1 / unread for unread in unread_at_each_read if unread)


def _bound(passed_over: float, missing: int) -> float:
    return min(1.0, passed_over**missing / (1 - passed_over)) if passed_over < 1 else 1.0
