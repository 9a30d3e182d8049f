"""Codes that apply only in some circumstance, such as pregnancy. A phrase has to speak of it."""

import re
from typing import NamedTuple

from eigenterm.terms.classification.categories import Code
from eigenterm.terms.classification.statements import statement, stems
from eigenterm.terms.index.qualifiers import QUALIFIERS


class Circumstance(NamedTuple):
    codes: re.Pattern  # matches the key, a space and the title
    cues: frozenset[str]


def _circumstance(codes: str, *cues: str) -> Circumstance:
    return Circumstance(re.compile(codes), stems(" ".join(cues)))


_CIRCUMSTANCES = (
    _circumstance("O", *QUALIFIERS["in pregnancy"]),
    _circumstance("P", *QUALIFIERS["in the young"], "congenital"),
    _circumstance("Q", *QUALIFIERS["congenital or inherited"], "anomaly malformation"),
    _circumstance(r"Z\w+ Family history", *QUALIFIERS["a relative's"]),
    _circumstance(r"Z\w+ Personal history", "history previous prior past"),
    _circumstance(r"Z\w+ Encounter", "encounter screening visit examination aftercare"),
    _circumstance(
        r"T8|\w+ .*(?:[Pp]ostprocedural|[Ii]ntraoperative)",
        "post postoperative postprocedural postsurgical intraoperative surgery surgical procedure",
        "after following complication iatrogenic",
        "transplant graft device catheter implant prosthesis transfusion",
    ),
    _circumstance("[V-Y]", "accident fall assault collision struck exposure bite bitten cause"),
)


def is_out_of_place(code: Code, name: str, phrase: str) -> bool:
    """Whether the name and the phrase contradict, or the code needs a circumstance that it lacks."""
    said, named, described = statement(phrase).mentioned, statement(name), f"{code.key} {code.title}"
    if named.denied & said or named.said & statement(phrase).denied:
        return True
    return not named.said <= said and any(
        each.codes.match(described) and said.isdisjoint(each.cues) for each in _CIRCUMSTANCES
    )
