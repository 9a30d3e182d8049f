"""Raw text to counts of word pairs, against DuckDB's SQL: 50,000 words, a window of 5, identical counts.

Both sides read the background text from one Parquet file, find the vocabulary, and write Parquet.
"""

import tempfile
import unicodedata
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.support.corpus import background_lines
from benchmarks.support.measure import measure, require
from eigenterm.core.home import home
from eigenterm.core.parallel import open_executor, thread_count
from eigenterm.reports.settings import CooccurrenceSettings, TokenSettings
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence
from eigenterm.reports.vectors.tokens import tokenise_reports

SETTINGS = CooccurrenceSettings(window=5, max_words=50_000, min_count=1)

# The fastest forms that were tried: others split with a regular expression, or paired with lead().
NEIGHBOURS = " UNION ALL ".join(
    f"SELECT unnest(ids) AS id, unnest(ids[{distance + 1}:]) AS other FROM documents"
    for distance in range(1, SETTINGS.window + 1)
)
SQL = rf"""
CREATE TABLE tokens AS
    SELECT document::INT AS document, unnest(words) AS word, unnest(range(len(words)))::INT AS place FROM (
        SELECT file_row_number AS document, list_filter(
            string_split(regexp_replace(lower(description), '[^\pL\pN ]+', ' ', 'g'), ' '),
            lambda word: word <> ''
        ) AS words FROM texts
    );
CREATE TABLE vocabulary AS
    SELECT word, (row_number() OVER (ORDER BY count(*) DESC, word) - 1)::UINTEGER AS id
    FROM tokens GROUP BY word QUALIFY id < {SETTINGS.max_words};
CREATE TABLE documents AS
    SELECT list(id ORDER BY place) AS ids FROM tokens LEFT JOIN vocabulary USING (word) GROUP BY document;
CREATE VIEW pairs AS
    SELECT (pair >> 16)::INT AS word_id, (pair & 65535)::INT AS other_id, count FROM (
        SELECT least(id, other) * 65536 + greatest(id, other) AS pair, count(*) AS count
        FROM ({NEIGHBOURS}) WHERE id IS NOT NULL AND other IS NOT NULL GROUP BY pair
    );
"""


def run(data: Path, options: list[str]) -> dict:
    texts = _without_foldable_letters(pa.array(background_lines(data)))
    reports, warm = _reports_stage(texts), _reports_stage(texts[:20])
    del texts
    _ours(warm)  # loads the compiled kernels
    ours = measure(lambda: _ours(reports), repeats=2)
    peer = measure(lambda: _duckdb(reports), repeats=2)

    (found, facts), order = ours.value, [("word_id", "ascending"), ("other_id", "ascending")]
    require(pq.read_table(found).equals(pq.read_table(peer.value).sort_by(order)), "the counts differ")
    return {
        "words": facts.tokens,
        "distinct_pairs": pq.read_metadata(found).num_rows,
        "seconds": round(ours.seconds, 2),
        "peak_mb": ours.peak_mb,
        "peer_seconds": round(peer.seconds, 2),
        "peer_peak_mb": peer.peak_mb,
        "ratio": round(peer.seconds / ours.seconds, 2),
    }


def _without_foldable_letters(texts: pa.Array) -> pa.Array:
    """Blank out accented letters, ligatures and the like, which we fold and the SQL would not.

    Other Unicode, such as Greek letters, dashes and thin spaces, stays for both sides to deal with.
    """
    characters = map(chr, range(128, 0x20000))
    foldable = "".join(x for x in characters if x.isalnum() and unicodedata.normalize("NFKD", x) != x)
    return pc.replace_substring_regex(texts, rf"[{foldable}\pM\p{{Cf}}]", " ")


def _folder() -> Path:
    return Path(tempfile.mkdtemp(dir=home()))


def _reports_stage(texts: pa.Array) -> Path:
    table = pa.table({"description": texts, "manufacturer_narrative": pa.nulls(len(texts), texts.type)})
    pq.write_table(table, (folder := _folder()) / "reports.parquet", row_group_size=256)
    return folder


def _ours(reports: Path) -> tuple[Path, dict]:
    tokens, pairs = _folder(), _folder()
    with open_executor() as executor:
        facts = tokenise_reports(tokens, reports, TokenSettings(), executor=executor)
        count_cooccurrence(pairs, tokens, [], SETTINGS, executor=executor)
    return pairs / "cooccurrence.parquet", facts


def _duckdb(reports: Path) -> Path:
    out = _folder()
    config: dict = {
        "threads": thread_count(),
        "temp_directory": str(out),
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=config) as database:
        database.execute("SET enable_progress_bar = false")
        database.read_parquet(str(reports / "reports.parquet"), file_row_number=True).create_view("texts")
        database.execute(SQL)
        database.table("pairs").write_parquet(str(out / "pairs.parquet"))
    return out / "pairs.parquet"
