"""The terminal's screening loop."""

import sys
from dataclasses import asdict, dataclass, field

import typer
from rich.console import Console
from rich.text import Text

from eigenterm.cli.output import Format, emit, printable
from eigenterm.reports.screening.cards import Card
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.state import Progress
from eigenterm.reports.screening.stopping import StoppingRule
from eigenterm.store.labels import LabelDecision

LABEL_KEYS = {"y": "interesting", "i": "interesting", "n": "uninteresting", "s": "unsure"}
KEYS = LABEL_KEYS | {"m": "more", "u": "undo", "q": "quit"}
PROMPT = "[y] interesting  [n] uninteresting  [s] unsure  [m] more  [u] undo  [q] quit > "
EXCERPT_CHARACTERS, NARRATIVE_CHARACTERS = 110, 400
DETAILS = ("event_type", "date_received", "brand", "product_code")


def excerpt(text: str | None) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= EXCERPT_CHARACTERS else text[: EXCERPT_CHARACTERS - 3] + "..."


def describe_decision(made: LabelDecision) -> str:
    if made.report_id is None:
        return f"the import of {made.reports:,} labels"
    return f"{made.label} on {printable(made.report_id)}"


def summary(state: Progress) -> str:
    counts = f"Cards: {state.read:,} read, {state.found:,} interesting, {state.unread:,} left."
    outside = [(state.unsure, "unsure"), (state.without_text, "with no description")]
    left_out = " and ".join(f"{count:,} {kind}" for count, kind in outside if count)
    lines = [f"{counts} {state.stopping.message}" + (f" This leaves out {left_out}." if left_out else "")]
    if state.changed:
        lines.append(f"{state.changed:,} labelled reports have new text. Review them with --changed.")
    return "\n".join(lines)


def print_status(state: Progress, format: Format) -> None:
    if format is Format.table:
        print(summary(state))
        return
    row = {key: value for key, value in asdict(state).items() if key not in ("curve", "stopping")}
    row |= asdict(state.stopping)
    emit(list(row), [row], format)


@dataclass
class Session:
    screening: Screening
    strategy: str
    subset: str
    changed: bool
    rule: StoppingRule
    console: Console = field(default_factory=lambda: Console(highlight=False, markup=False, emoji=False))
    made: list[tuple[LabelDecision, Card]] = field(default_factory=list)

    def run(self) -> None:
        card = self._next()
        while card:
            self._show(card)
            while (answer := self._ask()) == "more":
                self._show(card, whole=True)
            if answer == "quit":
                return
            if answer != "undo":
                self.made.append((self.screening.label(card, answer), card))
                card = self._next()
            elif self.made:
                # Only this session's labels, as someone else may be labelling too.
                decision, card = self.made.pop()
                self.screening.undo(decision.id)
                self.console.print(f"Undid {describe_decision(decision)}.")
            else:
                self.console.print("Nothing to undo in this session. `--undo` takes back an earlier label.")
        self.console.print("No report is left to offer.")
        self._show_progress()

    def _next(self) -> Card | None:
        if self.changed:
            return next(map(self.screening.card, self.screening.changed()), None)
        return self.screening.next_card(self.strategy, self.subset)

    def _ask(self) -> str:
        """One key on a terminal; one line from a pipe, where a label may be spelt out."""
        while True:
            self.console.print(PROMPT, end="", style="bold")
            try:
                typed = typer.getchar() if sys.stdin.isatty() else sys.stdin.readline() or "q"
            except (EOFError, KeyboardInterrupt):
                typed = "q"
            typed = {"yes": "y", "no": "n"}.get(typed := typed.strip().lower(), typed)
            answer = KEYS.get(typed, typed)
            self.console.print(answer if answer in KEYS.values() else "")
            if answer in KEYS.values():
                return answer

    def _show(self, card: Card, whole: bool = False) -> None:
        say, report = self.console.print, card.report
        title = [card.report_id + (f" ×{card.count}" if card.duplicates else "")]
        title += [str(report[detail]) for detail in DETAILS if report[detail]]
        say()
        self.console.rule(Text(printable("  ".join(title)), "bold"), align="left")
        say(_marked(card, "description"))
        if report["manufacturer_narrative"]:
            narrative = _marked(card, "manufacturer_narrative")
            if len(narrative) > NARRATIVE_CHARACTERS and not whole:
                narrative = narrative[:NARRATIVE_CHARACTERS] + Text("... [m] shows the rest", "dim")
            say(Text("\nManufacturer: ", "bold") + narrative)
        score = "" if card.score is None else f" Score {card.score:+.2f} (uncalibrated)."
        lines = [
            ("Why", card.reason + score),
            ("Label", card.label),
            ("For", ", ".join(word.word for word in card.words if word.weight > 0)),
            ("Against", ", ".join(word.word for word in card.words if word.weight < 0)),
            *(
                ("Near", f"{near['report_id']} ({near['label']}) {excerpt(near['description'])}")
                for near in card.nearest
            ),
            ("Copies", card.duplicates and f"Your label also goes to {card.count - 1:,} near-duplicates."),
            ("They add", ", ".join(card.variants)),
            ("FDA", card.url),
        ]
        say()
        for heading, line in lines:
            if line:
                say(Text(f"{heading:<9}", "dim") + Text(printable(line)), soft_wrap=True)
        self._show_progress()

    def _show_progress(self) -> None:
        self.console.print(summary(self.screening.progress(self.rule.recall, self.rule.confidence)))


def _marked(card: Card, field: str) -> Text:
    text = Text(printable(card.report[field]))
    for word in card.words:
        for span in word.spans:
            if span.field == field:
                text.stylize("bold green" if word.weight > 0 else "red", span.start, span.end)
    return text
