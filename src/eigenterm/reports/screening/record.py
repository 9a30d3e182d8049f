"""The record of a screening: the flow of counts, the reviewers' agreement and the recall curve."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from eigenterm.reports.screening.agreement import Agreement, agreements
from eigenterm.reports.screening.state import Progress, State
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.store.database import now

COLUMNS = ("section", "name", "value")
CURVE_POINTS = 200


@dataclass(frozen=True)
class ScreeningRecord:
    collection: str
    question: str
    experiment: str
    written_at: str
    flow: dict[str, dict[str, int]]  # by step, and then by what is counted
    reviewers: dict[str, int]  # the reports that each labelled themselves
    agreement: list[Agreement]
    tags: dict[str, int]
    sentence: str
    marked_words: dict[str, int]
    progress: Progress

    def table(self) -> tuple[tuple[str, ...], list[dict[str, Any]]]:
        """The columns and the rows, for `write_file`."""
        estimate = self.progress.estimate
        about = ("collection", "question", "experiment", "written_at", "sentence")
        sections: dict[str, dict[str, Any]] = {
            "About": {name: getattr(self, name) for name in about},
            **self.flow,
            "Recall": {
                "stopping rule": self.progress.stopping.message,
                "sample": estimate and estimate.message,
            },
            "Reports labelled by": self.reviewers,
            **{
                f"Agreement of {' and '.join(pair.reviewers)}": {
                    "reports": pair.reports,
                    "agreed": pair.agreed,
                    "Cohen's kappa": pair.kappa,
                }
                for pair in self.agreement
            },
            "Reports tagged": self.tags,
            "Marked words": {
                word: "for" if sign > 0 else "against" for word, sign in self.marked_words.items()
            },
            "Found after so many cards": {str(read): found for read, found in self.progress.curve},
        }
        rows = [(section, *item) for section, values in sections.items() for item in values.items()]
        return COLUMNS, [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    def html(self) -> str:
        """One page that needs nothing else to be read."""
        loader = PackageLoader("eigenterm.reports.screening", ".")
        templates = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
        return templates.get_template("record.html").render(record=self, curve=thinned(self.progress.curve))


def thinned(curve: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [*curve[:: len(curve) // CURVE_POINTS + 1], curve[-1]]


def make_record(state: State, question: str, progress: Progress) -> ScreeningRecord:
    build, stored = state.collection.build, state.stored
    present = {id: votes for id, votes in stored.votes.items() if id in state.row_of}
    own = ({vote.reviewer for vote in votes if not vote.read_on} for votes in present.values())
    return ScreeningRecord(
        collection=build.name,
        question=question,
        experiment=build.experiment,
        written_at=now(),
        flow=_flow(state, progress),
        reviewers=dict(Counter(name for names in own for name in names).most_common()),
        agreement=agreements(stored),
        tags=dict(Counter(tag for tags in stored.remarks.tags.values() for tag in tags).most_common()),
        sentence=stored.sentence,
        marked_words=stored.remarks.words,
        progress=progress,
    )


def _flow(state: State, progress: Progress) -> dict[str, dict[str, int]]:
    facts, features = state.collection.build.open(ReportTable).facts, state.features
    kept_lines = facts.lines - facts.lines_filtered_out - facts.lines_set_aside
    labelled = progress.interesting + progress.uninteresting + progress.unsure
    read_itself = sum(map(state.was_read, state.row_of))
    shown = [made for made in state.cards_read if made.report_id in state.row_of]
    return {
        "Loaded": {"lines in the files": facts.lines},
        "Filtered": {
            "lines left out: headers, and reports outside the build's filters": facts.lines_filtered_out,
            "lines that could not be read": facts.lines_set_aside,
            "further lines of the same reports": max(kept_lines - progress.reports, 0),
            "reports in the collection": progress.reports,
            "reports with no text, which are never offered": progress.without_text,
        },
        "Grouped": {
            "reports with text": progress.reports - progress.without_text,
            "cards that they make": state.cards_in(features.has_text),
        },
        "Read": {
            "reports labelled": labelled,
            "of those, read on a card": len(shown),
            "of those, labelled in a file": read_itself - len(shown),
            "of those, labelled through a near-duplicate": labelled - read_itself,
            "cards read under a filter": sum(made.how == "filtered" for made in shown),
            "cards not read": progress.unread,
        },
        "Included": {
            "interesting reports": progress.interesting,
            "cards that hold them": progress.found,
            "uninteresting reports": progress.uninteresting,
            "unsure reports": progress.unsure,
            "reports on which reviewers still differ": progress.disputed,
            "reports with a settled label": sum(
                any(vote.settles for vote in votes) for votes in state.stored.votes.values()
            ),
        },
    }
