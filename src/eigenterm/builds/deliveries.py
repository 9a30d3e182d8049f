"""A collection's deliveries: reading a new one, and refusing one that would lose reports."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from eigenterm.builds.recipes import Delivery, ReportsRecipe, Source, unchanged_origins
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.options import option
from eigenterm.core.parameters import validate
from eigenterm.files.json_files import now
from eigenterm.sources.reports import admission
from eigenterm.sources.reports.delivery import Delivered, read_delivery
from eigenterm.sources.reports.settings import ReportFilter, ReportOptions
from eigenterm.store.fingerprints import code_version, digest
from eigenterm.store.names import folder_of
from eigenterm.store.records import DELIVERIES, keep_record

# `revise` adds, however unlike the texts under known ids are. `rebuild` replaces if no report is lost.
Mode = Literal["add", "revise", "replace", "rebuild"]
FILTERS = set(ReportFilter.model_fields)


@dataclass(frozen=True)
class DeliverySummary:
    number: int
    files: list[str]
    lines: int | None  # None if its record is lost
    options: str
    added_at: str
    withdrawn_at: str | None


def stored_collection(name: str) -> ReportsRecipe:
    if (recipe := ReportsRecipe.find(name)) is None:
        raise UserError(f"There is no collection named {name}.")
    return recipe


def deliveries(collection: str) -> list[DeliverySummary]:
    """Everything that was ever added to a collection, oldest first."""
    summaries = []
    for number, delivery in enumerate(stored_collection(collection).deliveries, 1):
        lines = None
        with suppress(FileNotFoundError, UserError):
            lines = sum(file["lines"] for file in _unchecked(collection, delivery).facts().files)
        files = [source.origin.name for source in delivery.sources]
        options = _in_words(delivery.options.model_dump(exclude_defaults=True))
        summaries.append(
            DeliverySummary(number, files, lines, options, delivery.added_at, delivery.withdrawn_at)
        )
    return summaries


def open_deliveries(collection: str, kept: Sequence[Delivery]) -> list[Delivered]:
    """Each one's record. A new or lost one is read from its sources."""
    return [_open(collection, delivery) for delivery in kept]


def with_delivery(
    recipe: ReportsRecipe, paths: Sequence[Path], given: Mapping[str, Any], mode: Mode
) -> ReportsRecipe:
    """The recipe with these files as its last delivery. `given` are the options that came with them."""
    sources = tuple(map(Source.of, paths))
    new = _read(recipe, sources, given)
    # Files that are given again move to the end, where they revise the others.
    replaced = [
        delivery for delivery in recipe.standing if mode in ("replace", "rebuild") or _repeats(new, delivery)
    ]
    if replaced == recipe.standing[-1:] != [] and (new.record, new.options) == (
        replaced[0].record,
        replaced[0].options,
    ):
        return recipe
    earlier = [_withdrawn(delivery) if delivery in replaced else delivery for delivery in recipe.deliveries]
    changed = recipe.model_copy(update={"deliveries": (*earlier, new)})
    if mode != "replace":
        _refuse_to_drop(recipe, changed)
    if mode != "revise":
        # What is read again under other options is no rival of itself.
        rivals = [
            delivery
            for delivery in recipe.standing
            if (delivery.sources, delivery.options.sheet) != (sources, new.options.sheet)
            and mode != "replace"
        ]
        _refuse_a_clash(open_deliveries(recipe.name, [*rivals, new]))
    return changed


def replaces_with_unrelated(old: ReportsRecipe, new: ReportsRecipe) -> bool:
    """Whether the ids of the old deliveries name other reports in the new one."""
    with suppress(UserError):  # a record that is lost may be why it is replaced
        clash = admission.find_clash(open_deliveries(old.name, [*old.standing, *new.standing]))
        return clash is not None and clash.line is None
    return False


def with_filters(recipe: ReportsRecipe, given: Mapping[str, Any], fresh: bool, mode: Mode) -> ReportsRecipe:
    """The recipe with other filters on the deliveries that it has."""
    for name in given.keys() - FILTERS:
        if all(getattr(delivery.options, name) != given[name] for delivery in recipe.standing):
            raise UserError(f"{option(name)} says how to read a file, so give the file again with it.")
    filters = ReportFilter().model_dump() if fresh else {}
    filters |= {name: value for name, value in given.items() if name in FILTERS}
    refiltered = tuple(
        delivery.model_copy(update={"options": _options({**dict(delivery.options), **filters})})
        for delivery in recipe.deliveries
    )
    changed = recipe.model_copy(update={"deliveries": refiltered})
    if mode != "replace":
        _refuse_to_drop(recipe, changed)
    return changed


def with_standing(recipe: ReportsRecipe, number: int, stands: bool) -> ReportsRecipe:
    """The recipe with one delivery taken back, or put back in its place."""
    if not 1 <= number <= len(recipe.deliveries):
        raise UserError(f"The deliveries of {recipe.name} are numbered from 1 to {len(recipe.deliveries)}.")
    log = list(recipe.deliveries)
    chosen = log[number - 1]
    log[number - 1] = chosen.model_copy(update={"withdrawn_at": None}) if stands else _withdrawn(chosen)
    changed = recipe.model_copy(update={"deliveries": tuple(log)})
    if not changed.standing:
        raise UserError(f"That is the only delivery of {recipe.name}. Remove the collection instead.")
    if stands and chosen.withdrawn_at:
        _refuse_a_clash(open_deliveries(recipe.name, [*recipe.standing, chosen]))
    return changed


def _read(recipe: ReportsRecipe, sources: tuple[Source, ...], given: Mapping[str, Any]) -> Delivery:
    """Read under the collection's last options that fit the files, or else under the given ones alone."""
    filters = recipe.options.model_dump(include=FILTERS)
    tried = [recipe.options, *(delivery.options for delivery in recipe.deliveries[::-1]), ReportOptions()]
    choices = list(dict.fromkeys(_options({**dict(options), **filters, **given}) for options in tried))
    errors = []
    for options in choices:
        reading = options.model_dump(exclude=FILTERS)
        record = digest(
            [[source.hash for source in sources], reading, code_version(read_delivery.__module__)]
        )
        delivery = Delivery(record=record, sources=sources, options=options, added_at=now())
        try:
            opened = _open(recipe.name, delivery)
            break
        except UserError as error:
            errors.append(error)
    else:
        raise errors[0]

    if idle := [name for name in admission.unanswered_tests(opened) if name not in given]:
        typed = " ".join(options.filters()[name] for name in idle)
        progress.say(
            f"These files have no column for the collection's {typed}, so it leaves none of them out."
        )
        delivery = delivery.model_copy(update={"options": _options(options.model_dump(exclude=set(idle)))})
    admission.require_some_report(_unchecked(recipe.name, delivery))
    if inherited := delivery.options.model_dump(exclude=set(given), exclude_defaults=True):
        progress.say(f"As before, with {_in_words(inherited)}. {option('fresh')} forgets that.")
    return delivery


def _repeats(new: Delivery, earlier: Delivery) -> bool:
    """Another sheet or product code of the same files is no repeat: it brings other reports."""
    same_part = all(
        getattr(new.options, name) == getattr(earlier.options, name) for name in ("sheet", *FILTERS)
    )
    return same_part and {source.hash for source in earlier.sources} <= {
        source.hash for source in new.sources
    }


def _refuse_to_drop(old: ReportsRecipe, new: ReportsRecipe) -> None:
    before, after = (open_deliveries(old.name, recipe.standing) for recipe in (old, new))
    if dropped := admission.count_dropped(before, after):
        raise UserError(
            f"This would drop {dropped:,} of the reports of {old.name}, so nothing was changed. Give "
            f"{option('add')} to add new files to them, or {option('replace')} to drop them."
        )


def _refuse_a_clash(opened: Sequence[Delivered]) -> None:
    if clash := admission.find_lost_zeros(opened):
        raise UserError(
            f"The ids in {clash.file} lack the leading zeros that the same reports have in "
            f"{clash.other_file}. They would count twice, so nothing was changed. Export the file again with "
            "its ids as text."
        )
    clash = admission.find_clash(opened)
    if clash and clash.line:
        raise UserError(
            f"Line {clash.line:,} of {clash.file} has the id of a report in {clash.other_file}, but an "
            f"unrelated text, so nothing was changed. Give that row an id of its own, or give "
            f"{option('revise')} if the text really is a revision."
        )
    if clash:
        raise UserError(
            f"Most ids that {clash.file} shares with {clash.other_file} name unrelated reports, as row "
            f"numbers would, so nothing was changed. Name a column of unique ids with "
            f"{option('id_column')} and {option('add')} it. Or give "
            f"{option('revise')} if the texts really are revisions, or "
            f"{option('replace')} to drop the earlier reports."
        )


def _open(collection: str, delivery: Delivery) -> Delivered:
    opened = _unchecked(collection, delivery)
    keep_record(
        opened.folder,
        lambda out: read_delivery(out, unchanged_origins(delivery.sources, opened.folder), delivery.options),
    )
    return opened


def _unchecked(collection: str, delivery: Delivery) -> Delivered:
    folder = folder_of("collection", collection) / DELIVERIES / delivery.record
    return Delivered(folder, ReportFilter(**delivery.options.model_dump(include=FILTERS)))


def _withdrawn(delivery: Delivery) -> Delivery:
    return delivery.model_copy(update={"withdrawn_at": delivery.withdrawn_at or now()})


def _options(values: Mapping[str, Any]) -> ReportOptions:
    return validate(ReportOptions, values, "Report options")


def _in_words(options: Mapping[str, Any]) -> str:
    shown = {name: ",".join(value) if isinstance(value, tuple) else value for name, value in options.items()}
    return "; ".join(f"{name.replace('_', ' ')} {value}" for name, value in shown.items())
