"""Form fields that several pages share."""

from typing import Annotated, Any

from fastapi import Depends, Form, Request

from eigenterm.reports.screening.loop import Screening
from eigenterm.store import catalog
from eigenterm.terms.linking.linker import Linker
from eigenterm.terms.method import LONGEST_PHRASE
from eigenterm.web import library
from eigenterm.web.limits import TEXT_CHARACTERS

Text = Annotated[str, Form()]
Phrase = Annotated[str, Form(max_length=LONGEST_PHRASE)]
Passage = Annotated[str, Form(max_length=TEXT_CHARACTERS)]


async def _text_fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def _chosen_linker(edition: Text = "", experiment: Text = "") -> Linker:
    return library.linker(edition, experiment)


def _chosen_screening(collection: Text, experiment: Text = "", question: Text = "") -> Screening:
    return library.screening(collection, experiment, question)


Fields = Annotated[dict[str, str], Depends(_text_fields)]
ChosenLinker = Annotated[Linker, Depends(_chosen_linker)]
ChosenScreening = Annotated[Screening, Depends(_chosen_screening)]


def choices(screening: Screening) -> dict[str, Any]:
    """What a page about reports needs for its choosers."""
    build = screening.collection.build
    return {
        "build": build,
        "names": catalog.names("collection"),
        "experiments": catalog.experiments("collection", build.name),
        "questions": screening.collection.questions(),
        "chosen": {"collection": build.name, "experiment": build.experiment, "question": screening.question},
    }
