"""From surges and rising terms to a short list: each is checked in its reports, and overlaps are merged."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eigenterm.reports.brief.evidence import Evidence
from eigenterm.reports.brief.folder import Finding, FindingKind
from eigenterm.reports.brief.passages import passage
from eigenterm.reports.brief.rises import EVERY_DEVICE, Rise, find_rises
from eigenterm.reports.brief.surges import Surge, find_surges
from eigenterm.reports.brief.terms import FEWEST_REPORTS, TermKind, base_forms
from eigenterm.store.fingerprints import digest
from eigenterm.text.assertion.scopes import assertions

KINDS: dict[int, FindingKind] = {
    TermKind.HARM: "harm",
    TermKind.FAILURE: "failure",
    TermKind.CODE: "problem code",
    TermKind.WORD: "word",
    TermKind.PAIR: "word",
}
# A surge is labelled by the terms whose share has gained most. A harm tells more than a word does.
SURGE_WEIGHTS = {
    TermKind.HARM: 5,
    TermKind.FAILURE: 3,
    TermKind.CODE: 1,
    TermKind.WORD: 1,
    TermKind.PAIR: 0.6,
}
LEAST_GAIN = 0.25
MOST_TERMS = 5
MOST_DEVICES = 4
MOST_RISES = 500
MOST_LEADS = 40  # that are checked in their reports
MOST_READ = 200  # reports for one term; the others are taken to be like them
MOST_OF_A_KIND = {"surge": 4, "word": 3, "wording": 5}
# A term joins a finding if it shares this much of its own reports and of the finding's.
SHARE_OF_TERM, SHARE_OF_FINDING = 0.5, 0.2
LEAST_AFFIRMED = 0.6  # of a term's wordings; in the others it is denied, hypothetical or someone else's
VERB_MARGIN = 1e4  # how much smaller than another word's a verb's p-value must be
ONE_SOURCE, SAME_CONTEXT, CONTEXT_WORDS = 0.8, 0.5, 3


@dataclass
class Lead:
    """A finding in the making."""

    kind: FindingKind
    strength: float
    reports: np.ndarray  # of every month
    now: np.ndarray
    expected: float
    terms: list[int] = field(default_factory=list)


class Sighting(NamedTuple):
    text: str
    start: int
    end: int
    is_patients: bool


def find(evidence: Evidence) -> tuple[list[Finding], list[Finding]]:
    """The findings, strongest first, and the changes of boilerplate."""
    leads = [_of_surge(evidence, surge) for surge in find_surges(evidence)]
    checked = 0
    for rise in find_rises(evidence)[:MOST_RISES]:
        reports = evidence.holders(rise.term)
        if rise.device != EVERY_DEVICE:
            reports = reports[evidence.devices.numbers[reports] == rise.device]
        now = reports[evidence.is_now[reports]]
        is_word = KINDS[evidence.kinds[rise.term]] == "word"
        owners = (
            lead for lead in leads if is_word or lead.kind != "wording"
        )  # boilerplate must hide no harm
        if owner := next((lead for lead in owners if _covers(lead, now, evidence)), None):
            owner.terms.append(rise.term)
        elif (
            checked < MOST_LEADS
            and _tops_every_month(evidence, rise, reports)
            and _outgrows_its_devices(evidence, reports)
        ):
            checked += 1
            leads += filter(None, [_of_rise(evidence, rise, reports)])
    findings = [_described(evidence, lead) for lead in _varied(leads)]
    boilerplate = [each for each in findings if each.kind == "wording"]
    return [each for each in findings if each.kind != "wording"], boilerplate


def _varied(leads: list[Lead]) -> list[Lead]:
    """The strongest first, with no kind crowding out the others. Further surges come last."""
    counts: Counter[str] = Counter()
    kept, further_surges = list[Lead](), list[Lead]()
    for lead in sorted(leads, key=lambda lead: -lead.strength):
        counts[lead.kind] += 1
        if counts[lead.kind] <= MOST_OF_A_KIND.get(lead.kind, len(leads)):
            kept.append(lead)
        elif lead.kind == "surge":
            further_surges.append(lead)
    return kept + further_surges


def _covers(lead: Lead, now: np.ndarray, evidence: Evidence) -> bool:
    shared = np.isin(now, lead.now).sum()
    # A device's surge lifts all of its words. One of most of the month must not hide other news.
    takes_all = lead.kind == "surge" and 2 * len(lead.now) < evidence.is_now.sum()
    return shared >= SHARE_OF_TERM * len(now) and (takes_all or shared >= SHARE_OF_FINDING * len(lead.now))


def _tops_every_month(evidence: Evidence, rise: Rise, reports: np.ndarray) -> bool:
    """Makers file in batches, so a term must also be well above its highest earlier share."""
    among = evidence.is_counted & ((evidence.devices.numbers == rise.device) | (rise.device == EVERY_DEVICE))
    wordings, holding = evidence.by_month(among), evidence.by_month(reports[evidence.is_counted[reports]])
    # A small month's share says little, so its wordings are filled up to half of this month's.
    shares = holding / np.maximum(wordings, wordings[-1] / 2)
    return bool(shares[-1] >= 1.5 * shares[:-1].max())


def _outgrows_its_devices(evidence: Evidence, reports: np.ndarray) -> bool:
    """More stents bring more "occlusion", so a term must be twice what the month's devices would bring."""
    devices, holders = evidence.devices, reports[evidence.is_counted[reports]]

    def by_device(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(devices.numbers[chosen], minlength=len(devices.names))

    earlier_holders = holders[~evidence.is_now[holders]]
    shares = by_device(earlier_holders) / (by_device(evidence.is_counted & ~evidence.is_now) + 1)
    expected = shares @ by_device(evidence.is_counted & evidence.is_now)
    return bool(len(holders) - len(earlier_holders) >= 2 * expected)


def _of_surge(evidence: Evidence, surge: Surge) -> Lead:
    """Its terms are those that set its reports apart from its earlier ones, or else from all others."""
    now = surge.reports[evidence.is_now[surge.reports]]
    others = np.setdiff1d(surge.reports, now)
    if len(others) < 10:
        others = np.setdiff1d(np.arange(len(evidence.is_now)), now)
    share, other_share = (evidence.holds[each].sum(axis=0) / max(len(each), 1) for each in (now, others))
    is_marked = (share >= 2 * other_share) & (share * len(now) >= FEWEST_REPORTS)
    weights = np.array([SURGE_WEIGHTS[kind] for kind in TermKind])[evidence.kinds.astype(int)]
    gains = np.where(is_marked, share - other_share, 0) * weights
    if (gains >= LEAST_GAIN).sum() < MOST_TERMS:  # it is more of the same, so say what that is
        gains = np.maximum(gains, np.where(evidence.kinds <= TermKind.FAILURE, share * weights / 4, 0))
    best = [
        int(term) for term in np.argsort(-gains, kind="stable")[: 3 * MOST_TERMS] if gains[term] >= LEAST_GAIN
    ]
    expected = float(evidence.by_month(surge.reports)[:-1].mean())
    # A batch of copies weighs less than as many different stories.
    strength = _surprise(surge.p) * np.sqrt(max(evidence.is_counted[now].mean(), 1 / len(now)))
    return Lead("surge", strength, surge.reports, now, expected, best)


def _of_rise(evidence: Evidence, rise: Rise, reports: np.ndarray) -> Lead | None:
    kind = KINDS[evidence.kinds[rise.term]]
    now = reports[evidence.is_now[reports]]
    if kind != "problem code":
        read = now[np.argsort(~evidence.is_counted[now], kind="stable")][:MOST_READ]
        sightings = _sightings(evidence, rise.term, read)
        counted = evidence.is_counted[read]
        affirmed = np.array([each.is_patients for each in sightings])
        is_formula = _is_formula(
            evidence, now, [each for each, own in zip(sightings, counted, strict=True) if own]
        )
        stands = affirmed[counted].mean() >= LEAST_AFFIRMED
        text, start, end, _ = sightings[0]
        if is_formula and (kind == "word" or not stands):
            kind = "wording"
        elif not stands or (kind == "word" and _is_habit(evidence, rise, now, text[start:end])):
            return None
        else:
            reports, now = (np.setdiff1d(each, read[~affirmed]) for each in (reports, now))
    in_scope = (evidence.devices.numbers == rise.device) | (rise.device == EVERY_DEVICE)
    sizes = evidence.by_month(in_scope)
    expected = (len(reports) - len(now)) * sizes[-1] / sizes[:-1].sum()
    return Lead(kind, _surprise(rise.p / rise.largest_p * 1e-3), reports, now, float(expected), [rise.term])


def _sightings(evidence: Evidence, term: int, reports: np.ndarray) -> list[Sighting]:
    """One place of the term in each report; where there is a choice, one that is said of the patient."""
    sightings = []
    for text in evidence.texts(reports):
        places = evidence.terms.places(text, term) or [(0, 0)]
        said = [each.is_patients for each in assertions(text, places, in_reports=True)]
        sightings.append(Sighting(text, *places[int(np.argmax(said))], any(said)))
    return sightings


def _is_habit(evidence: Evidence, rise: Rise, now: np.ndarray, written: str) -> bool:
    """An adverb, or a known word that has edged up for many devices, is a way of writing.

    So are most verbs, but one that has risen far beyond chance may be the failure itself: "ignited".
    """
    is_scattered = np.bincount(evidence.devices.numbers[now]).max() < len(now) / 2
    is_slight = rise.earlier > 0 and rise.p > rise.largest_p / 100
    is_faint_verb = written.lower().endswith("ed") and rise.p > rise.largest_p / VERB_MARGIN
    return written.lower().endswith("ly") or is_faint_verb or bool(is_scattered and is_slight)


def _is_formula(evidence: Evidence, now: np.ndarray, sightings: list[Sighting]) -> bool:
    """Whether one source, which filed as much before, now puts the term in one set phrase."""
    sources = evidence.makers.numbers if evidence.makers.numbers.any() else evidence.devices.numbers
    source = np.bincount(sources[now]).argmax()
    if (sources[now] == source).mean() < ONE_SOURCE or evidence.by_month(sources == source)[:-1].max() < len(
        now
    ) / 2:
        return False
    before = Counter(
        tuple(re.findall(r"\w+", text[:start])[-CONTEXT_WORDS:]) for text, start, _, _ in sightings
    )
    after = Counter(tuple(re.findall(r"\w+", text[end:])[:CONTEXT_WORDS]) for text, _, end, _ in sightings)
    return max(*before.values(), *after.values()) >= SAME_CONTEXT * len(sightings)


def _described(evidence: Evidence, lead: Lead) -> Finding:
    terms, example, used = list[str](), "", set[str]()
    for term in list(dict.fromkeys(lead.terms))[: 3 * MOST_TERMS]:
        if evidence.kinds[term] == TermKind.CODE:
            name = evidence.code_names[term - len(evidence.terms.kinds)]
        else:
            seen = _sightings(evidence, term, np.intersect1d(evidence.holders(term), lead.now)[:9])
            if not (seen := [each for each in seen if each.is_patients or lead.kind == "wording"]):
                continue
            name = Counter(" ".join(text[a:b].lower().split()) for text, a, b, _ in seen).most_common(1)[0][0]
            if evidence.kinds[term] == TermKind.PAIR and re.search(r"[.,;:] ", name):
                continue  # the end of one clause and the start of the next
            example = example or passage(*seen[0][:3])
        if len(terms) < MOST_TERMS and used.isdisjoint(own := base_forms(name)):
            terms.append(name)
            used.update(word for word in own if len(word) > 3)
    device, maker = (
        _shared_name(names.numbers[lead.now], names.names) for names in (evidence.devices, evidence.makers)
    )
    terms = terms or [device or maker or "all reports"]
    return Finding(
        id=digest([evidence.window.months[-1], lead.kind, device, maker, terms[0]])[:6],
        kind=lead.kind,
        terms=terms,
        device=_with_brand(evidence, lead.now, device) or _surging_devices(evidence, lead),
        maker=maker,
        observed=len(lead.now),
        expected=round(lead.expected, 1),
        wordings=max(int(evidence.is_counted[lead.now].sum()), 1),
        by_month=evidence.by_month(lead.reports).tolist(),
        report_ids=evidence.report_ids.take(lead.now).to_pylist(),
        example=example or passage(evidence.texts(lead.now[:1])[0], 0, 0),
    )


def _shared_name(numbers: np.ndarray, names: list[str]) -> str:
    counts = np.bincount(numbers)
    return names[counts.argmax()] if counts.max() >= ONE_SOURCE * len(numbers) else ""


def _with_brand(evidence: Evidence, reports: np.ndarray, device: str) -> str:
    """A product code means little alone: "HGK (FETOSCOPE)"."""
    brands = Counter(filter(None, evidence.brands.take(reports).to_pylist())).most_common(1)
    if not device or not brands or device in brands[0][0].upper():
        return device
    return f"{device} ({brands[0][0]})"


def _surging_devices(evidence: Evidence, lead: Lead) -> str:
    """A surge in a few of a maker's devices names them, or its counts would pass for the whole maker's."""
    makers = evidence.makers.numbers
    if lead.kind != "surge" or np.isin(makers, makers[lead.reports]).sum() == len(lead.reports):
        return ""
    counts = Counter(evidence.devices.names[number] for number in evidence.devices.numbers[lead.now])
    names = [name for name, _ in counts.most_common() if name]
    more = f" and {len(names) - MOST_DEVICES} more" if len(names) > MOST_DEVICES else ""
    return ", ".join(names[:MOST_DEVICES]) + more


def _surprise(p: float) -> float:
    return float(-np.log10(max(p, 1e-300)))
