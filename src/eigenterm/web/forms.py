"""Form fields that several pages share."""

from typing import Annotated

from fastapi import Depends, Form, Request

from eigenterm.reports.subsets import Subset
from eigenterm.terms.linker import Linker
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


Fields = Annotated[dict[str, str], Depends(_text_fields)]
ChosenLinker = Annotated[Linker, Depends(_chosen_linker)]


def subset_of(fields: dict[str, str], prefix: str) -> Subset:
    """The subset that the `subset` macro's fields describe."""
    given = {name: fields.get(prefix + name, "").strip() for name in Subset.model_fields}
    return Subset.of(**{name: value for name, value in given.items() if value})
