"""Vocabularies that come as XML or JSON: telling what a document is, and reading it a part at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lxml import etree

from eigenterm.core.errors import UserError
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import opening
from eigenterm.files.json_streams import json_events


def xml_root(file: SourceFile) -> etree.QName | None:
    if opening(file).startswith("<"):
        with suppress(etree.XMLSyntaxError, ValueError), file.open() as stream:
            for _, element in etree.iterparse(stream, events=("start",), resolve_entities=False):
                return etree.QName(element)
    return None


def has_root(file: SourceFile, tag: str) -> bool:
    return (root := xml_root(file)) is not None and root.localname == tag


def xml_elements(file: SourceFile, *tags: str) -> Iterator[etree._Element]:
    """Each element is emptied once the next is asked for."""
    try:
        with file.open() as stream:
            for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False):
                yield element
                element.clear()
    except (etree.XMLSyntaxError, UnicodeDecodeError) as error:
        raise UserError(f"{file.label} is cut short or damaged. Download or copy it again.") from error


def text_of(element: etree._Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def json_kind(file: SourceFile) -> str:
    """A FHIR resource's type, `graphs` for OBO Graphs, or nothing."""
    if opening(file).startswith("{"):
        for path, event, value in json_events(file):
            if (path, event) == ("resourceType", "string"):
                return value
            if (path, event) == ("graphs", "start_array"):
                return "graphs"
            if (path, event) == ("", "end_map"):
                break
    return ""


@contextmanager
def expecting(file: SourceFile, standard: str) -> Iterator[None]:
    """A JSON document can hold a value of any type in any place, which shows only when it is used."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{file.label} is not laid out as {standard} must be.") from error
