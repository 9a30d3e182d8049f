"""Generated infusion-pump reports for the demo, in the format of FDA's files."""

import random
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from eigenterm.api import demo_stories as stories
from eigenterm.sources.reports.settings import GENERATED_PREFIX

NOTICE = "[GENERATED EXAMPLE]"
FIRST_KEY = 900_000_001  # far above FDA's own keys
LABELS_PER_CLASS = {"interesting": 8, "uninteresting": 12}

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class _Report:
    description: str
    narrative: str
    event_type: str
    problem: str
    device: tuple[str, str]


def write_demo_reports(folder: Path, count: int = 600, seed: int = 0, rising: int = 0) -> None:
    """Write FDA-style files into `folder/reports`, and `folder/labels.csv`.

    A labelled report is interesting if its story harmed the patient. `rising` of the last reports tell of a
    new problem in one pump, for the brief to find.
    """
    chance = random.Random(seed)
    reports: list[_Report] = []
    for _ in range(count):
        # Makers file the same words again and again, for one lot after another.
        twin = len(reports) >= 10 and chance.random() < 0.08
        report = chance.choice(reports[:10]) if twin else _invent(chance)
        lot = f" LOT {chance.randrange(10_000, 99_999)}." if twin else ""
        reports.append(replace(report, description=report.description + lot))
    for place in range(count - 2 * rising, count, 2):
        reports[place] = replace(_invent(chance, stories.RISING), device=stories.DEVICES[1])
    keyed = dict(enumerate(reports, start=FIRST_KEY))
    (folder / "reports").mkdir(parents=True, exist_ok=True)
    for name, lines in _fda_lines(keyed, chance).items():
        (folder / "reports" / name).write_text("\n".join(lines) + "\n", encoding="latin-1", newline="\r\n")
    (folder / "labels.csv").write_text("\n".join(_label_lines(keyed, chance)) + "\n", encoding="utf-8")


def _invent(chance: random.Random, story: stories.Story | None = None) -> _Report:
    story = story or chance.choices(stories.STORIES, [story.weight for story in stories.STORIES])[0]
    harmed = chance.random() < story.harm
    died = harmed and chance.random() < 0.12
    on_bench = not harmed and story.harm < 0.1 and chance.random() < 0.5
    parts = [stories.BENCH_OPENINGS if on_bench else stories.OPENINGS, story.events]
    parts += [story.details] * (chance.random() < 0.7)
    parts += [stories.HISTORIES] * (not on_bench and chance.random() < 0.4)
    parts += [stories.HARMS if harmed else stories.NO_PATIENTS if on_bench else stories.NO_HARMS]
    parts += [stories.DEATHS] * died
    slots = stories.SLOTS | {
        "condition": chance.choice(story.conditions),
        "drug": _tell([(stories.SLOTS["drug"],)], {}, chance),
    }
    finding = story.findings if chance.random() < 0.6 else stories.NOT_RETURNED
    return _Report(
        description=f"{NOTICE} {_tell(parts, slots, chance)}".upper(),
        narrative=f"{NOTICE} {_tell([finding], slots, chance)}".upper() if chance.random() < 0.8 else "",
        event_type="D" if died else "IN" if harmed else "M",
        problem=story.problem,
        device=chance.choice(stories.DEVICES),
    )


def _tell(parts: list[tuple[str, ...]], slots: dict[str, str], chance: random.Random) -> str:
    text = " ".join(chance.choice(sentences) for sentences in parts)
    while _SLOT.search(text) or _CHOICE.search(text):
        text = _CHOICE.sub(lambda match: chance.choice(match[1].split("|")), text)
        text = _SLOT.sub(lambda match: slots[match[1]], text)
    return text


def _fda_lines(reports: dict[int, _Report], chance: random.Random) -> dict[str, list[str]]:
    master = ["MDR_REPORT_KEY|REPORT_NUMBER|DATE_RECEIVED|DATE_OF_EVENT|EVENT_TYPE"]
    device = ["MDR_REPORT_KEY|DEVICE_SEQUENCE_NO|BRAND_NAME|MANUFACTURER_D_NAME|DEVICE_REPORT_PRODUCT_CODE"]
    text = ["MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT"]
    problems = []
    for number, (key, report) in enumerate(reports.items()):
        received = date(2024, 1, 1) + timedelta(days=number * 730 // len(reports))
        happened = received - timedelta(days=chance.randrange(3, 45))
        report_number = f"{GENERATED_PREFIX}{number + 1:05}"
        master.append(f"{key}|{report_number}|{received:%m/%d/%Y}|{happened:%m/%d/%Y}|{report.event_type}")
        device.append(f"{key}|1|{'|'.join(report.device)}|FRN")
        text.append(f"{key}|{key}1|D|1||{report.description}")
        if report.narrative:
            text.append(f"{key}|{key}2|N|1||{report.narrative}")
        problems.append(f"{key}|{report.problem}")
    return {"mdrfoi.txt": master, "device.txt": device, "foitext.txt": text, "foidevproblem.txt": problems}


def _label_lines(reports: dict[int, _Report], chance: random.Random) -> list[str]:
    lines = []
    for label, wanted in LABELS_PER_CLASS.items():
        keys = [
            key for key, report in reports.items() if (report.event_type != "M") == (label == "interesting")
        ]
        lines += [f"{key},{label}" for key in chance.sample(keys, min(wanted, len(keys) // 2))]
    return ["report_id,label", *sorted(lines)]
