"""What `load_collection` returns: a collection that can be ranked and screened."""

from functools import cached_property, lru_cache, partial

from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.cards import CardMaker
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.state import Question
from eigenterm.store.catalog import Build, open_collection
from eigenterm.store.label_database import question_name

OPEN_QUESTIONS = 16


class ScreenedCollection(RankedCollection):
    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self._question = lru_cache(OPEN_QUESTIONS)(partial(Question, self))

    def screen(self, question: str | None = None, reviewer: str | None = None) -> Screening:
        """The screening loop for a question, as one reviewer sees it."""
        return Screening(self._question(question_name(question)), self.cards, reviewer)

    @cached_property
    def cards(self) -> CardMaker:
        return CardMaker(self)


def load_collection(name: str, experiment: str | None = None) -> ScreenedCollection:
    return ScreenedCollection(open_collection(name, experiment))
