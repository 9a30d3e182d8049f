"""What a delivery would do to a collection, found before anything is changed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.sources.reports import filters
from eigenterm.sources.reports.delivery import Delivered, PlacedFile, open_entries
from eigenterm.sources.reports.ingest import entries_database

MOST_IDS_COMPARED = 2000
RIVALS = 5
LEAST_SHARED_WORDS = 0.5

# FDA's keys are unique the world over, so only ids from users' own tables can clash.
# Those whose texts differ are compared first.
_SHARED_TEXTS = """
WITH shared AS (
    SELECT report_id FROM entries WHERE part IN ('record', 'text') GROUP BY report_id
    HAVING min(file) < max(file) AND bool_or(file IN {new}) AND bool_or(origin = 'table')
), compared AS (
    SELECT report_id FROM entries SEMI JOIN shared USING (report_id) WHERE description NOT NULL
    GROUP BY report_id ORDER BY min(hash(description)) = max(hash(description)), hash(report_id) LIMIT {most}
)
SELECT report_id, file, min(line), string_agg(description, ' ' ORDER BY line)
FROM entries SEMI JOIN compared USING (report_id) WHERE description NOT NULL GROUP BY ALL ORDER BY ALL
"""
_LOST_ZEROS = """
WITH padded AS (SELECT ltrim(report_id, '0') AS bare FROM entries WHERE starts_with(report_id, '0'))
SELECT arg_min(file, length(report_id)), arg_max(file, length(report_id))
FROM entries SEMI JOIN padded ON ltrim(report_id, '0') = bare WHERE description NOT NULL
GROUP BY ltrim(report_id, '0'), hash(description)
HAVING min(report_id) < max(report_id) AND min(file) < max(file) AND bool_or(file IN {new}) LIMIT 1
"""


class Clash(NamedTuple):
    file: str
    other_file: str
    line: int | None = None  # of the first report in `file`, where only a few of them clash


def report_ids(deliveries: Sequence[Delivered]) -> pa.ChunkedArray:
    """The reports that the deliveries hold and their filters let through."""
    with entries_database() as database:
        by_filter = filters.files_by_filter(deliveries, open_entries(database, deliveries))
        reports = "SELECT report_id FROM entries WHERE part IN ('record', 'master', 'text')"
        passing = filters.candidates(by_filter, "entries")
        return database.sql(f"({passing}) INTERSECT {reports}").to_arrow_table()[0]


def count_dropped(before: Sequence[Delivered], after: Sequence[Delivered]) -> int:
    if list(after[: len(before)]) == list(before):
        return 0
    return pc.sum(pc.invert(pc.is_in(report_ids(before), report_ids(after))), min_count=0).as_py()


def unanswered_tests(delivery: Delivered) -> list[str]:
    """The filters that a delivery of whole reports has no column for. FDA's files may await their fellows."""
    if not (delivery.filter.filters() and _is_whole_reports(delivery)):
        return []
    with entries_database() as database:
        open_entries(database, [delivery])
        return filters.unanswered(database, delivery.filter)


def require_some_report(delivery: Delivered) -> None:
    if delivery.filter.filters() and _is_whole_reports(delivery) and not len(report_ids([delivery])):
        with entries_database() as database:
            open_entries(database, [delivery])
            raise filters.nothing_passes(database, delivery.filter)


def _is_whole_reports(delivery: Delivered) -> bool:
    return all(file["part"] == "record" for file in delivery.facts().files)


def find_clash(deliveries: Sequence[Delivered]) -> Clash | None:
    """A file of the last delivery that gives ids which it shares with another file unrelated texts."""
    with entries_database() as database:
        files = open_entries(database, deliveries)
        new = _ranks_of_last(files)
        texts = database.sql(_SHARED_TEXTS.format(new=new, most=MOST_IDS_COMPARED)).fetchall()
    revisions = defaultdict(list)
    for (report_id, file, line, text), (next_id, next_file, next_line, next_text) in pairwise(texts):
        if report_id == next_id and (file in new or next_file in new):
            arriving, at, other = (
                (next_file, next_line, file) if next_file in new else (file, line, next_file)
            )
            revisions[arriving].append((at, other, _words(text), _words(next_text)))
    lone = None
    for file, pairs in revisions.items():
        name, (lines, others, earlier, later) = files[file].file.name, zip(*pairs, strict=True)
        unrelated = [at for at in range(len(pairs)) if not _is_revision(at, earlier, later)]
        if len(unrelated) > max(1, len(pairs) / 2):
            return Clash(name, files[others[unrelated[0]]].file.name)
        # Among true revisions, one may well be more like a near-duplicate than like its own report.
        if unlike := [at for at in unrelated if _shared_words(earlier[at], later[at]) < LEAST_SHARED_WORDS]:
            first = min(unlike, key=lines.__getitem__)
            lone = lone or Clash(name, files[others[first]].file.name, lines[first])
    return lone


def find_lost_zeros(deliveries: Sequence[Delivered]) -> Clash | None:
    """A file that has report 0012 of another as 12, as a spreadsheet saves it. One of the two is new."""
    with entries_database() as database:
        files = open_entries(database, deliveries)
        found = database.sql(_LOST_ZEROS.format(new=_ranks_of_last(files))).fetchall()
    return Clash(files[found[0][0]].file.name, files[found[0][1]].file.name) if found else None


def _ranks_of_last(files: Sequence[PlacedFile]) -> list[int]:
    last = max(placed.delivery for placed in files)
    return [rank for rank, placed in enumerate(files) if placed.delivery == last]


def _is_revision(at: int, earlier: Sequence[set[str]], later: Sequence[set[str]]) -> bool:
    """Reports share boilerplate, so a revision must be more like its own report than like a few others."""
    own = _shared_words(earlier[at], later[at])
    rivals = [*earlier[at + 1 : at + 1 + RIVALS], *earlier[max(0, at - RIVALS) : at]][:RIVALS]
    rivals = [rival for rival in rivals if rival != earlier[at]]
    return own == 1 or (
        own >= LEAST_SHARED_WORDS and all(own > _shared_words(it, later[at]) for it in rivals)
    )


def _shared_words(one: set[str], other: set[str]) -> float:
    """As a share of the shorter text's, since a revision often only adds or cuts."""
    return len(one & other) / max(min(len(one), len(other)), 1)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
