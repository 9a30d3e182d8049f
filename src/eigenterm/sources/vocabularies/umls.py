"""The UMLS Metathesaurus, and NCBI's MedGen, which is a cut of it under other file names."""

import datetime
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import read_text
from eigenterm.files.tables import read_table
from eigenterm.sources.vocabularies import tabular
from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.identity import Identity, date_in
from eigenterm.sources.vocabularies.rrf import RowBatch, read_rrf, rrf_files

COLUMNS = {
    "MRCONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "MRREL": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 STYPE2 RELA RUI SRUI SAB SL RG DIR SUPPRESS CVF",
    "MRSTY": "CUI TUI STN STY ATUI CVF",
    "MRRANK": "RANK SAB TTY SUPPRESS",
    "MRCUI": "CUI1 VER REL RELA MAPREASON CUI2 MAPIN",
    "MRSAB": "VCUI RCUI VSAB RSAB SON SF SVER VSTART VEND IMETA RMETA SLC SCC SRL TFR CFR CXTY TTYL ATNL LAT "
    "CENC CURVER SABIN SSN SCIT",
    "MRMAP": "MAPSETCUI MAPSETSAB MAPSUBSETID MAPRANK MAPID MAPSID FROMID FROMSID FROMEXPR FROMTYPE FROMRULE "
    "FROMRES REL RELA TOID TOSID TOEXPR TOTYPE TORULE TORES MAPRULE MAPRES MAPTYPE MAPATN MAPATV CVF",
    "MRFILES": "FIL DES FMT CLS RWS BTS",
    "MRDOC": "DOCKEY VALUE TYPE EXPL",
    "MERGEDCUI": "PCUI CUI",
    "DELETEDCUI": "PCUI PSTR",
    "MGCONSO": "CUI TS STT ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SUPPRESS",
    "MGREL": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 RELA RUI SAB SL SUPPRESS",
    "MGSTY": "CUI TUI STN STY ATUI",
    "NAMES": "CUI NAME SOURCE SUPPRESS",
    "MERGED": "PCUI CUI",
}
# REL says what CUI2 is to CUI1.
_RELATIONS = {
    "PAR": "parent",
    "CHD": "parent",
    "RB": "broader",
    "RN": "broader",
    "SIB": "sibling",
    "RO": "related",
}
_FATES = {
    "SY": "merged",
    "RB": "broader",
    "RN": "narrower",
    "RO": "related",
    "DEL": "deleted",
    "SUBX": "deleted",
}
# The bits of a name's priority, highest first. A subset often lacks the preferred row, so ranks come next.
_ENGLISH, _MEDGEN_NAME, _PREFERRED, _UNSUPPRESSED = 1 << 30, 1 << 29, 1 << 28, 1 << 27
_RANK, _PREFERRED_TERM = 1 << 2, 1 << 1
_UMLS_EDITION = re.compile(r"(?<![0-9A-Z])(?:UMLS)?((?:19|20)\d\dA[A-D])(?![0-9A-Z])", re.IGNORECASE)
_USUAL_MONTH = {"AA": 5, "AB": 11, "AC": 12, "AD": 12}
_METADATA_BYTES = 16 << 20
_MAX_RANK = _UNSUPPRESSED // _RANK - 1


@dataclass(frozen=True)
class RrfFolder:
    files: dict[str, list[SourceFile]]
    draft: Draft
    last_lines: dict[str, int] = field(default_factory=dict)
    abandoned: threading.Event = field(default_factory=threading.Event)

    def read(self, name: str, wanted: str) -> Iterator[RowBatch]:
        """The records of a file, if the release has it. The first wanted column must not be empty."""
        if name in self.files:
            for records in read_rrf(self.files[name], COLUMNS[name], wanted, self.draft.ledger):
                if self.abandoned.is_set():
                    return
                self.last_lines[name] = max(self.last_lines.get(name, 0), records["line"][-1].as_py())
                records.require(wanted.split()[0])
                yield records

    def read_small(self, name: str, wanted: str) -> Iterator[tuple[str, ...]]:
        for records in self.read(name, wanted):
            records.origin.keep(self.draft.ledger, len(records.table))
            yield from zip(*(records[column].to_pylist() for column in wanted.split()), strict=True)

    def add(self, table: str, records: RowBatch, **columns: object) -> None:
        self.draft.add(table, records.origin, records["line"], **columns)


def find_umls(files: Sequence[SourceFile]) -> list[SourceFile]:
    """A full release keeps its tables in `.nlm` archives, which are not opened to identify it."""
    return [*rrf_files(files).get("MRCONSO", []), *(file for file in files if file.suffix == ".nlm")][:1]


def find_medgen(files: Sequence[SourceFile]) -> list[SourceFile]:
    return rrf_files(files).get("MGCONSO", [])[:1]


def identify_umls(files: Sequence[SourceFile]) -> Identity:
    # MRDOC.RRF says `RELEASE|umls.release.name|release_info|2016AA|`; release.dat `umls.release.name=2016AA`.
    stated = [
        *rrf_files(files).get("MRDOC", []),
        *(file for file in files if file.name.lower() == "release.dat"),
    ]
    text = "\n".join(read_text(file, _METADATA_BYTES) for file in stated)
    facts = dict(reversed(re.findall(r"umls\.release\.(name|date)(?:=|\|\w*\|)([\w.-]+)", text)))
    # Failing those, the nearest name that holds one: `2016AA/META`, `umls-2016AA-mrconso.zip`.
    named = _UMLS_EDITION.findall(find_umls(files)[0].label)
    edition = facts.get("name") or (named[-1].upper() if named else None)
    released = date_in(facts.get("date", ""))
    if released is None and edition and _UMLS_EDITION.fullmatch(edition):
        released = datetime.date(int(edition[-6:-2]), _USUAL_MONTH[edition[-2:].upper()], 1)
    return Identity(edition, "umls", released)


def read_umls(files: Sequence[SourceFile], draft: Draft) -> None:
    release = RrfFolder(rrf_files(files), draft)
    with ThreadPoolExecutor(1) as thread:
        relations = thread.submit(_relations, release, "MRREL")
        try:
            _names(release, "MRCONSO")
            _types(release, "MRSTY")
            _expressions(release)
            _retired(release)
            relations.result()
        finally:
            release.abandoned.set()  # or an error or Ctrl-C would wait for the largest file to be read
    _compare_row_counts(release)
    _note_missing(release, MRSTY="semantic types", MRREL="hierarchy")


def read_medgen(files: Sequence[SourceFile], draft: Draft) -> None:
    release = RrfFolder(rrf_files(files), draft)
    chosen_names = []
    for records in release.read("NAMES", "CUI NAME SOURCE SUPPRESS"):
        records.require("NAME")
        chosen_names += pc.binary_join_element_wise(records["CUI"], records["NAME"], "|").chunks
        release.add(
            "names",
            records,
            concept_id=records["CUI"],
            name=records["NAME"],
            kind="preferred",
            source=records["SOURCE"],
            suppress=_suppress(records),
            priority=_ENGLISH | _MEDGEN_NAME,
        )
    _names(release, "MGCONSO", pa.chunked_array(chosen_names, pa.string()))
    _types(release, "MGSTY")
    _relations(release, "MGREL")
    _merges(release, "MERGED")
    for history in tabular.named_tables(files, "MedGen_CUI_history").values():
        tabular.read_retired(read_table(history, tabular.COLUMNS["retired"]), draft)
    _note_missing(release, MGSTY="semantic types", MGREL="hierarchy")


def _is(values: pa.ChunkedArray, *any_of: str) -> np.ndarray:
    found = pc.equal(values, any_of[0]) if len(any_of) == 1 else pc.is_in(values, pa.array(any_of))
    return found.to_numpy(zero_copy_only=False)


def _translated(values: pa.ChunkedArray, table: dict) -> pa.ChunkedArray:
    """Each value's entry in the table, or null."""
    return pc.take(pa.array(table.values()), pc.index_in(values, pa.array(table)))


def _suppress(records: RowBatch) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(records["SUPPRESS"], ""), "N", records["SUPPRESS"])


def _names(release: RrfFolder, file: str, chosen_names: pa.ChunkedArray | None = None) -> None:
    """`chosen_names` are MedGen's, as CUI|name. Their rows outrank those of NAMES, which have no code."""
    ranks = {
        f"{source}|{term_type}": min(int(rank), _MAX_RANK)
        for rank, source, term_type in release.read_small("MRRANK", "RANK SAB TTY")
        if rank.isdecimal()
    }
    # MetamorphoSys can write a source with its version, as MSH2016.
    plain_sources = {
        v: plain for v, plain in release.read_small("MRSAB", "VSAB RSAB") if plain and v != plain
    }
    has_languages = "LAT" in COLUMNS[file].split()
    for records in release.read(file, "CUI TS STT ISPREF SAB TTY CODE STR SUPPRESS" + " LAT" * has_languages):
        records.require("STR")
        if has_languages:
            is_odd = pc.or_(
                pc.not_equal(pc.binary_length(records["LAT"]), 3),
                pc.invert(pc.ascii_is_upper(records["LAT"])),
            )
            records.drop(is_odd, "set_aside", "LAT is not a language code, such as ENG")
            if not len(records.table):
                continue
        term, suppress = _is(records["TS"], "P"), _suppress(records)
        spelling = term & _is(records["STT"], "PF")
        priority = (
            _ENGLISH * (_is(records["LAT"], "ENG") if has_languages else 1)
            + _PREFERRED * (spelling & _is(records["ISPREF"], "Y"))
            + _UNSUPPRESSED * _is(suppress, "N")
            + _PREFERRED_TERM * term
            + spelling
        )
        if chosen_names:
            keys = pc.binary_join_element_wise(records["CUI"], records["STR"], "|")
            priority += _MEDGEN_NAME * pc.is_in(keys, chosen_names).to_numpy()
        source = records["SAB"]
        if ranks:
            keys = pc.binary_join_element_wise(source, records["TTY"], "|")
            priority += _RANK * _translated(keys, ranks).fill_null(0).to_numpy()
        if plain_sources:
            source = pc.coalesce(_translated(source, plain_sources), source)
        release.add(
            "names",
            records,
            concept_id=records["CUI"],
            name=records["STR"],
            kind=pc.take(["synonym", "variant", "preferred"], term.astype(np.int8) + spelling),
            language=records["LAT"] if has_languages else "ENG",
            source=source,
            code=records["CODE"],
            term_type=records["TTY"],
            suppress=suppress,
            priority=priority.astype(np.int32),
        )


def _types(release: RrfFolder, file: str) -> None:
    for records in release.read(file, "CUI TUI STY"):
        release.add(
            "semantic_types",
            records,
            concept_id=records["CUI"],
            type_id=records["TUI"],
            type_name=records["STY"],
        )


def _relations(release: RrfFolder, file: str) -> None:
    for records in release.read(file, "CUI1 REL CUI2 SUPPRESS"):
        unused = pc.invert(pc.is_in(records["REL"], pa.array(_RELATIONS)))
        records.drop(unused, "filtered_out", "REL is not PAR, CHD, RB, RN, SIB or RO")
        records.require("CUI2")
        records.drop(pc.equal(records["CUI1"], records["CUI2"]), "filtered_out", "links a concept to itself")
        records.drop(pc.is_in(records["SUPPRESS"], pa.array("OYE")), "filtered_out", "suppressed")
        first, second, relation = records["CUI1"], records["CUI2"], _translated(records["REL"], _RELATIONS)
        backward = pc.greater(first, second).to_numpy(zero_copy_only=False)
        turn = pa.array(_is(records["REL"], "CHD", "RN") | (_is(records["REL"], "SIB", "RO") & backward))
        own, related = pc.if_else(turn, second, first), pc.if_else(turn, first, second)
        release.add("relations", records, concept_id=own, related_id=related, relation=relation)


def expression_words(expression: str) -> str:
    """The headings of `<Pneumonia> AND <Lung>/<surgery>`, without the operators or a negated heading."""
    terms = re.findall(r"(\bNOT\s*)?((?:<[^<>]*>/?)+)", expression)
    return "; ".join(re.sub(r">/?<", " ", term).strip("<>/") for negated, term in terms if not negated)


def _expressions(release: RrfFolder) -> None:
    for records in release.read("MRMAP", "MAPSETSAB MAPTYPE FROMEXPR REL TOEXPR"):
        records.drop(pc.not_equal(records["MAPTYPE"], "ATX"), "filtered_out", "not an associated expression")
        words = pa.array(map(expression_words, records["TOEXPR"].to_pylist()), pa.string())
        records.table = records.table.append_column("expression", words)
        records.require("expression")
        release.add(
            "expressions",
            records,
            concept_id=records["FROMEXPR"],
            name=records["expression"],
            kind="expression",
            source=records["MAPSETSAB"],
            term_type=records["REL"],
        )


def _retired(release: RrfFolder) -> None:
    for records in release.read("MRCUI", "CUI1 REL CUI2"):
        records.drop(pc.invert(pc.is_in(records["REL"], pa.array(_FATES))), "set_aside", "unknown REL")
        successor = pc.if_else(pc.equal(records["CUI2"], ""), None, records["CUI2"])
        fate = _translated(records["REL"], _FATES)
        release.add("retired", records, concept_id=records["CUI1"], successor_id=successor, fate=fate)
    if "MRCUI" not in release.files:  # which is cumulative, while these two cover one step
        _merges(release, "MERGEDCUI")
        for records in release.read("DELETEDCUI", "PCUI"):
            release.add("retired", records, concept_id=records["PCUI"], successor_id=None, fate="deleted")


def _merges(release: RrfFolder, file: str) -> None:
    for records in release.read(file, "PCUI CUI"):
        records.require("CUI")
        release.add(
            "retired", records, concept_id=records["PCUI"], successor_id=records["CUI"], fate="merged"
        )


def _compare_row_counts(release: RrfFolder) -> None:
    """A note and not an error, because hand-cut subsets keep the full release's counts."""
    for path, rows in release.read_small("MRFILES", "FIL RWS"):
        name = path.removesuffix(".RRF")
        if name in ("MRCONSO", "MRREL", "MRSTY") and name in release.files and rows.isdecimal():
            found = release.last_lines.get(name, 0)
            if found < int(rows):
                release.draft.notes.append(
                    f"MRFILES.RRF lists {int(rows):,} rows for {path}, which has {found:,}. "
                    "Unless you cut it down yourself, the copy is incomplete."
                )


def _note_missing(release: RrfFolder, **gives: str) -> None:
    for name, what in gives.items():
        if name not in release.files:
            release.draft.notes.append(f"There is no {name}.RRF, so the edition has no {what}.")
