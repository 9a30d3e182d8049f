"""Linking a spreadsheet, reviewing its doubtful rows, and downloading it."""

from math import ceil
from pathlib import PurePosixPath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response, UploadFile

from eigenterm.core.errors import UserError
from eigenterm.files.archives import bytes_file
from eigenterm.sources.phrases import read_phrases
from eigenterm.terms.linking.sheets import beside
from eigenterm.web import library
from eigenterm.web.forms import ChosenLinker, Phrase, Text
from eigenterm.web.rendering import FileFormat, download, render
from eigenterm.web.reviews import CANDIDATES, Review

PAGE = 20
VIEWS = {"review": ("uncertain", "ambiguous"), "no_match": ("no_match",), "matched": ("matched",)}

router = APIRouter(prefix="/sheets")


def _open_review(request: Request, review_id: str) -> Review:
    if review := request.app.state.reviews.get(review_id):
        return review
    raise UserError("That sheet is no longer open. Upload it again: your decisions are all kept.")


OpenReview = Annotated[Review, Depends(_open_review)]


@router.post("")
def upload(
    request: Request,
    linker: ChosenLinker,
    file: UploadFile,
    column: Text = "",
    context_column: Text = "",
    sheet: Text = "",
) -> Response:
    if not file.filename:
        raise UserError("Choose a file of phrases.")
    source = bytes_file(file.filename, file.file.read())
    phrases = read_phrases(
        source, column.strip() or None, context_column.strip() or None, sheet.strip() or None
    )
    review = Review(file.filename, phrases, linker)
    request.app.state.reviews[review.id] = review
    return Response(status_code=204, headers={"HX-Redirect": f"/sheets/{review.id}"})


@router.get("/{review_id}")
def page(
    review: OpenReview, view: Literal["review", "no_match", "matched"] = "review", page: int = 1
) -> Response:
    review.refresh(library.linker(review.build.name, review.build.experiment))
    entries = review.with_status(VIEWS[view])
    pages = max(1, ceil(len(entries) / PAGE))
    page = min(max(page, 1), pages)
    return render(
        "lookup/sheet.html",
        review=review,
        counts=review.status_counts(),
        entries=entries[(page - 1) * PAGE : page * PAGE],
        view=view,
        page=page,
        pages=pages,
    )


@router.post("/candidates")
def candidates(linker: ChosenLinker, subject: Phrase, search: Phrase = "") -> Response:
    """Concepts to correct a row to, found by another wording or by id."""
    (result,) = linker.link(search, top=CANDIDATES)
    by_id = linker.concept(search) if linker.concepts.row(search.strip()) is not None else None
    return render(
        "lookup/corrections.html",
        subject=subject,
        search=search,
        concepts=[by_id] if by_id else result.matches,
    )


@router.get("/{review_id}/linked.{format}")
def export(review: OpenReview, format: FileFormat) -> Response:
    """Linked afresh, so that the file is what `eigenterm link --file` would write now."""
    linker = library.linker(review.build.name, review.build.experiment)
    results = linker.stream(review.sheet.phrases, review.sheet.contexts, CANDIDATES)
    name = f"{PurePosixPath(review.file_name).stem}-linked"
    return download(name, format, *beside(review.sheet.columns, review.sheet.rows, results))
