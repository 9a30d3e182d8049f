"""What `load_collection` returns: a collection that can be ranked and screened."""

from eigenterm.reports.rankers.ranking import RankedCollection
from eigenterm.reports.screening.loop import Screening
from eigenterm.store.catalog import open_collection


class ScreenedCollection(RankedCollection):
    def screen(self, question: str | None = None) -> Screening:
        return Screening(self, question)


def load_collection(name: str, experiment: str | None = None) -> ScreenedCollection:
    return ScreenedCollection(open_collection(name, experiment))
