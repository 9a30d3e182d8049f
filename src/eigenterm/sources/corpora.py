"""Background text: plain files of one document a line, Gigaword's SGML and PubMed's XML."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import BLOCK_BYTES, MAX_LINE_BYTES, SourceFile, walk
from eigenterm.files.decoding import NotText, line_blocks, opening

_PAPERWORK = re.compile(r"(readme|license|licence|copyright)(\..*)?|.*\.(md5|dtd|html?|pdf)", re.IGNORECASE)
_BINARY_SIGNATURES = (b"PAR1", b"PK\x03\x04", b"%PDF", b"\xd0\xcf\x11\xe0")
_GIGAWORD_TYPE = re.compile(r'<DOC [^>]{0,200}type="(\w+)"')
_TAG = re.compile(r"</?[A-Z_]+>")


def read_corpus(paths: Sequence[Path], ledger: Ledger | None = None) -> Iterator[bytes]:
    """Blocks of valid UTF-8, in whole lines, one document a line. The same files give the same blocks.

    A ledger counts the lines of plain text, and the documents of the other formats.
    """
    ledger = ledger or Ledger()
    for path in paths:
        has_text = False
        for file in walk([path]):
            if file.label != path.name and _PAPERWORK.fullmatch(file.name):
                continue
            for block in _blocks(file, ledger):
                has_text = has_text or not block.isspace()
                yield block
        if not has_text:
            raise UserError(f"The corpus {path} holds no text.")


def _blocks(file: SourceFile, ledger: Ledger) -> Iterator[bytes]:
    start = opening(file)
    if start.startswith("<") and re.search("<PubmedArticle|<MedlineCitation", start):
        return _joined(_pubmed(file, ledger))
    if start.startswith("<DOC "):
        return _joined(_gigaword(file, ledger))
    if start.startswith("<?xml") or file.head(4) in _BINARY_SIGNATURES or file.suffix == ".tar":
        raise UserError(f"{file.label} is not plain text, Gigaword SGML or PubMed XML.")
    if "\0" in start[:2]:
        raise NotText(file)
    return _plain(file, ledger)


def _plain(file: SourceFile, ledger: Ledger) -> Iterator[bytes]:
    for lines in line_blocks(file):
        block = re.sub(b"\r\n?", b"\n", lines) if b"\r" in lines else lines
        ledger.add(file.label, "kept", "", block.count(b"\n"))
        yield block


def _joined(documents: Iterable[str]) -> Iterator[bytes]:
    block = bytearray()
    for document in documents:
        block += f"{document}\n".encode()
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)


def _gigaword(file: SourceFile, ledger: Ledger) -> Iterator[str]:
    """The text of each story. The other types are tables, schedules and notes to editors."""
    rest = ""
    for block in line_blocks(file):
        *documents, rest = (rest + block.decode()).split("</DOC>")
        if len(rest) > MAX_LINE_BYTES:
            raise UserError(f"{file.label} has a DOC longer than the limit of {MAX_LINE_BYTES >> 20} MB.")
        for document in documents:
            kind = _GIGAWORD_TYPE.search(document)
            if kind and kind[1] != "story":
                ledger.add(file.label, "filtered_out", "not a story")
            else:
                yield from _one_line(
                    html.unescape(_TAG.sub(" ", document.partition("<TEXT>")[2])), file, ledger
                )
    if "<DOC" in rest:
        raise UserError(f"{file.label} is cut short: its last DOC does not end.")


def _pubmed(file: SourceFile, ledger: Ledger) -> Iterator[str]:
    """Each citation's title and abstract."""
    from lxml import etree

    with file.open() as stream:
        records = etree.iterparse(
            stream,
            tag=("MedlineCitation", "BookDocument"),
            load_dtd=False,
            no_network=True,
            resolve_entities=False,
        )
        try:
            for _, record in records:
                parts = record.xpath("(.|Article)/ArticleTitle | (.|Article)/Abstract/AbstractText")
                etree.strip_elements(record, etree.Entity, with_tail=False)
                yield from _one_line(" ".join("".join(part.itertext()) for part in parts), file, ledger)
                for element in (record, *record.iterancestors()):  # or the tree would grow with the file
                    while element.getprevious() is not None and element.getparent() is not None:
                        del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(
                f"{file.label} is cut short or is not valid XML, at line {error.lineno}."
            ) from None


def _one_line(text: str, file: SourceFile, ledger: Ledger) -> Iterator[str]:
    if words := text.split():
        ledger.add(file.label, "kept")
        yield " ".join(words)
    else:
        ledger.add(file.label, "filtered_out", "has no text")
