"""A number as a spreadsheet shows it under a format such as `000.0` or `0%` (ECMA-376, part 1, 18.8.31)."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal

EXACT_DIGITS = 15  # a spreadsheet keeps no more

_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
# Quoted text, an escaped character, a currency sign; then colours and padding, which show nothing; or a code.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(.)')
_UNFILLED = {"0": "0", "#": "", "?": ""}


def general(value: float) -> str:
    """With every digit that is stored. A longer number gets an exponent, which marks it as rounded."""
    return f"{value:.{EXACT_DIGITS}g}".replace("e", "E")


def shown(format: str, value: float) -> str:
    """Exponents and fractions are left out: they hide digits, and add no zeros."""
    section, sign = _section_for(value, _SECTION.findall(format))
    tokens = [
        (quoted + escaped + currency, code) for quoted, escaped, currency, code in _TOKEN.findall(section)
    ]
    codes = "".join(code for _, code in tokens)
    if not abs(value) < 10**EXACT_DIGITS or not re.search("[0#?]", codes) or re.search(r"(?i)e[+-]|/", codes):
        return general(value)
    point = next((index for index, (_, code) in enumerate(tokens) if code == "."), len(tokens))
    decimals = sum(code in _UNFILLED for _, code in tokens[point:])
    number = Decimal(general(abs(value))).scaleb(2 * codes.count("%"))
    number = number.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP, Context(prec=30 + 2 * len(codes)))
    whole, _, fraction = f"{number:f}".partition(".")
    before = _fill(tokens[:point][::-1], whole.lstrip("0")[::-1], backwards=True)
    if re.search("[0#?],[0#?]", codes):
        before = re.sub(r"(?<=\d)(?=(\d{3})+\b)", ",", before)
    return (sign + before + _fill(tokens[point:], fraction.rstrip("0"), backwards=False)).strip()


def _section_for(value: float, sections: list[str]) -> tuple[str, str]:
    """The section that applies, and the minus sign if the section does not spell one itself."""
    sign = "-" if value < 0 else ""
    if sections and _CONDITION.search(sections[0]):
        for section in sections:
            condition = _CONDITION.search(section)
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return section, sign
        return "", sign
    place = 1 if value < 0 else 2 if value == 0 else 0
    return (sections[place], "") if 0 < place < len(sections) else ("".join(sections[:1]), sign)


def _fill(tokens: list[tuple[str, str]], digits: str, backwards: bool) -> str:
    """Put digits in the placeholders, from the decimal point outward. The last one takes all that remain."""
    places = [index for index, (_, code) in enumerate(tokens) if code in _UNFILLED]
    pieces = [text or code.replace(",", "") for text, code in tokens]
    for count, index in enumerate(places):
        own = digits[count:][::-1] if index == places[-1] else digits[count : count + 1]
        pieces[index] = own or _UNFILLED[tokens[index][1]]
    if not places:
        pieces.insert(0, digits[::-1])
    return "".join(reversed(pieces) if backwards else pieces)
