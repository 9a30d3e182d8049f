"""Reading a query such as `(fire OR burn*) -stapler maker:acme` into a tree, and writing parts of one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from eigenterm.core.errors import UserError

MAX_CHARACTERS = 100_000  # room for a pasted list of ids
MAX_TERMS = 300
MAX_WORDS = 1000  # to look for in the texts
TEXT_FIELDS = ("", "text", "description", "narrative")

_GRAMMAR = r"""
?start: either
?either: both (_OR both)*
?both: adjacent (_AND adjacent)*
?adjacent: term+
?term: _NOT term                       -> negation
    | "(" either ")"                   -> group
    | FIELD "(" either ")"             -> field_group
    | FIELD VALUE ("," VALUE)*         -> field_term
    | (WORD | PHRASE)                  -> text_term

_OR.3: /OR(?![^\s()"“”])|\|\|?/
_AND.3: /AND(?![^\s()"“”])|&&?/
_NOT.3: /NOT(?![^\s()"“”])|[-–−!](?=[\w("“”])/
FIELD.2: /([^\W\d][\w.\/-]*|["“”][^"“”]+["“”])([:=]|(?=[<>]))/
PHRASE: /["“”][^"“”]*["“”]\*?/
WORD.1: /\([bB]\)\(\d\)|(?!(AND|OR)(?![^\s()"“”]))[^\s()"“”|&,~^][^\s()"“”|~^]*/
VALUE: /["“”]([^"“”]|""|““|””)*["“”]\*?|[^\s()"“”,]+/
%ignore /\s+/
"""
_QUOTES = '"“”'


class Value(NamedTuple):
    text: str
    quoted: bool


@dataclass(frozen=True)
class Term:
    """A condition on one field, which any of its values can meet."""

    field: str  # in lower case; blank for both texts
    values: tuple[Value, ...]
    place: int  # of its first character in the query
    whole: bool = False  # `brand=X` asks for the whole value, and `brand:X` for words in it


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Node", ...]


Node = Term | Not | AllOf | AnyOf


def refusal(place: int, reason: str) -> UserError:
    """It gives the place and not the words, which may be a patient's."""
    return UserError(f"Cannot read the query at character {place + 1}: {reason}.")


@lru_cache(maxsize=64)
def parse(query: str) -> Node:
    """A blank query matches everything."""
    if not query.strip():
        return AllOf(())
    if len(query) > MAX_CHARACTERS:
        raise UserError(f"A query may have at most {MAX_CHARACTERS:,} characters.")
    try:
        reader, terms = _parser().parse_interactive(query), 0
        for token in reader.iter_parse():
            if (terms := terms + (token.type in ("WORD", "PHRASE", "FIELD", "_NOT", "LPAR"))) > MAX_TERMS:
                raise UserError(
                    f"A query may have at most {MAX_TERMS} terms. A list such as id:1,2,3 is one."
                )
        tree = reader.feed_eof()
    except UnexpectedToken as error:
        if error.token.type == "$END":
            lacking = "a closing parenthesis" if "RPAR" in error.expected else "a term"
            raise refusal(len(query.rstrip()), f"it ends where {lacking} should follow") from None
        raise _unexpected(query, error.token.start_pos or 0) from None
    except UnexpectedCharacters as error:
        raise _unexpected(query, error.pos_in_stream or 0) from None
    texts = (text for term, _ in terms_of(tree) if term.field in TEXT_FIELDS for text, _ in term.values)
    if sum(len(re.findall(r"[^\W_]+|\*", text)) for text in texts) > MAX_WORDS:
        raise UserError(f"A query may look for at most {MAX_WORDS:,} words.")
    return tree


def terms_of(node: Node, negated: bool = False) -> Iterator[tuple[Term, bool]]:
    """Each term, and whether it is negated."""
    if isinstance(node, Term):
        yield node, negated
    elif isinstance(node, Not):
        yield from terms_of(node.part, not negated)
    else:
        for part in node.parts:
            yield from terms_of(part, negated)


def all_of(*queries: str | None) -> str:
    """A query for the reports that match each of these."""
    given = [query.strip() for query in queries if query and query.strip()]
    grouped = (f"({query})" if _has_outer_or(query) else query for query in given)
    return " AND ".join(grouped) if len(given) > 1 else "".join(given)


def any_value(field: str, values: Iterable[str] | None) -> str:
    """A query for the reports in which a field is one of these values. It is blank if there are none."""
    written = ",".join(_quoted(value.strip()) for value in values or () if value.strip())
    return written and f"{_quoted(field)}={written}"


def no_value(field: str) -> str:
    return f"-{_quoted(field)}:*"


def _has_outer_or(query: str) -> bool:
    return ("OR" in query or "|" in query) and isinstance(parse(query), AnyOf)


def _quoted(text: str) -> str:
    return (
        text if re.fullmatch(r"\w[\w.-]*", text) else '"' + re.sub(f"[{_QUOTES}]", r"\g<0>\g<0>", text) + '"'
    )


def _unexpected(query: str, place: int) -> UserError:
    if query[place] in _QUOTES:
        return refusal(place, "this quotation mark is never closed")
    if query[place] == ")":
        return refusal(place, "this parenthesis closes nothing, or a term is missing before it")
    if query[place] in "~^":
        return refusal(place, "~ and ^ are not supported")
    return refusal(place, "a word, a quoted phrase or a field should stand here")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer):
    def either(self, *parts: Node) -> Node:
        return AnyOf(parts)

    def both(self, *parts: Node) -> Node:
        return AllOf(parts)

    def adjacent(self, *parts: Node) -> Node:
        """Side by side, terms must all hold, but a repeated field lists choices: `code:FRN code:MEB`."""
        choices: dict[str | int, list[Node]] = defaultdict(list)
        for number, part in enumerate(parts):
            choices[part.field if isinstance(part, Term) and _is_choice(part) else number].append(part)
        return AllOf(tuple(AnyOf(tuple(each)) if len(each) > 1 else each[0] for each in choices.values()))

    def negation(self, part: Node) -> Node:
        return Not(part)

    def group(self, part: Node) -> Node:
        return AllOf((part,))

    def field_group(self, field: Token, part: Node) -> Node:
        return AllOf((_in_field(part, field),))

    def field_term(self, field: Token, *values: Token) -> Node:
        if values[0].start_pos != field.end_pos:
            raise refusal(field.end_pos or 0, "a field's value follows its colon with no space")
        return _in_field(Term("", tuple(map(_value, values)), field.start_pos or 0), field)

    def text_term(self, text: Token) -> Node:
        return Term("", (_value(text),), text.start_pos or 0)


def _is_choice(term: Term) -> bool:
    """The two halves of `age:>60 age:<70` are not."""
    return term.field not in TEXT_FIELDS and not term.values[0].text.startswith(("<", ">"))


def _value(token: Token) -> Value:
    if token[0] not in _QUOTES:
        return Value(str(token), quoted=False)
    inside = token.removesuffix("*")[1:-1] + "*" * token.endswith("*")
    return Value(re.sub(rf"([{_QUOTES}])\1", r"\1", inside), quoted=True)


def _in_field(node: Node, field: Token) -> Node:
    """The same condition, with each term that has no field put in this one."""
    if isinstance(node, Term):
        name = field.rstrip(":=").strip(_QUOTES).lower()
        return node if node.field else replace(node, field=name, whole=field.endswith("="))
    if isinstance(node, Not):
        return Not(_in_field(node.part, field))
    return replace(node, parts=tuple(_in_field(part, field) for part in node.parts))
