"""The terminal's screening loop."""

import sys
from dataclasses import asdict, dataclass, field, replace

import typer
from rich.console import Console
from rich.text import Text

from eigenterm.cli.output import Format, emit, printable
from eigenterm.core.errors import UserError
from eigenterm.reports.screening.cards import Card
from eigenterm.reports.screening.estimate import SAMPLE_SIZE, Estimate
from eigenterm.reports.screening.loop import Screening
from eigenterm.reports.screening.state import Progress
from eigenterm.reports.screening.stopping import StoppingRule
from eigenterm.reports.screening.transfer import in_words
from eigenterm.store.labels import SETTLED, LabelDecision

LABEL_KEYS = {"y": "interesting", "i": "interesting", "n": "uninteresting", "s": "unsure"}
TEXT_KEYS = {"t": "tags", "c": "note", "+": "for", "-": "against"}  # these go on to ask for a line
KEYS = LABEL_KEYS | TEXT_KEYS | {"o": "alone", "m": "more", "u": "undo", "q": "quit"}
PROMPT = (
    "[t] tags  [c] note  [+] [-] a word for or against  [o] this report alone\n"
    "[y] interesting  [n] uninteresting  [s] unsure  [m] more  [u] undo  [q] quit > "
)
EXCERPT_CHARACTERS, NARRATIVE_CHARACTERS = 110, 400
DETAILS = ("event_type", "date_received", "brand", "manufacturer", "product_code")


def excerpt(text: str | None) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= EXCERPT_CHARACTERS else text[: EXCERPT_CHARACTERS - 3] + "..."


def describe_decision(made: LabelDecision) -> str:
    if made.report_id is None:
        return f"the import of {made.reports:,} labels"
    return f"{made.label} on {printable(made.report_id)}"


def summary(state: Progress) -> str:
    counts = f"Cards: {state.read:,} read, {state.found:,} interesting, {state.unread:,} left."
    outside = [(state.unsure, "unsure"), (state.without_text, "with no text")]
    left_out = " and ".join(f"{count:,} {kind}" for count, kind in outside if count)
    lines = [f"{counts} {state.stopping.message}" + (f" This leaves out {left_out}." if left_out else "")]
    if state.estimate:
        lines.append(state.estimate.message)
    elif state.found and not state.stopping.can_stop:
        lines.append(f"To estimate how many there are, read {SAMPLE_SIZE} cards with --strategy estimate.")
    reviews = {
        "labelled reports have new text. Review them with --changed.": state.changed,
        "reports took the label of one that they differ from. Review them with --changed.": state.unseen,
        "reports are in dispute. List them with --conflicts, and end that with --settle.": state.disputed,
    }
    return "\n".join(lines + [f"{count:,} {advice}" for advice, count in reviews.items() if count])


def print_status(screening: Screening, rule: StoppingRule, format: Format) -> None:
    state, pairs = screening.progress(rule.recall, rule.confidence), screening.agreement()
    if format is Format.table:
        print(summary(state), *map(printable, pairs), sep="\n")
        return
    row = {key: value for key, value in asdict(state).items() if key not in ("curve", "stopping")}
    row |= asdict(state.estimate or Estimate(0, 0)) | asdict(state.stopping)
    emit([*row, "agreement"], [row | {"agreement": list(map(asdict, pairs))}], format)


@dataclass
class Session:
    screening: Screening
    rule: StoppingRule
    strategy: str
    subset: str
    double: bool
    review: str | None  # `changed` or `settled`, in place of the queue
    console: Console = field(default_factory=lambda: Console(highlight=False, markup=False, emoji=False))
    made: list[tuple[LabelDecision, Card]] = field(default_factory=list)

    def run(self) -> None:
        card, answer = self._next(), ""
        while card:
            self._show(card, whole=answer == "more")
            if (answer := self._ask()) == "quit":
                return
            try:
                card = self._act(card, answer)
            except UserError as error:
                self.console.print(str(error), style="red")
        self.console.print(
            "The sample has been read." if self.strategy == "estimate" else "No report is left to offer."
        )
        self._show_progress()

    def _act(self, card: Card, answer: str) -> Card | None:
        """Return the card to show next."""
        if answer in LABEL_KEYS.values():
            return self._label(card, answer)
        if answer in TEXT_KEYS.values():
            return self._remark(card, answer)
        if answer == "alone":
            return _alone(card)
        if answer == "undo" and self.made:
            decision, card = self.made.pop()
            self.screening.undo(decision.id)
            self.console.print(f"Undid {describe_decision(decision)}.")
        elif answer == "undo":
            self.console.print("Nothing to undo in this session. `--undo` takes back an earlier label.")
        return card

    def _label(self, card: Card, label: str) -> Card | None:
        if self.screening.was_labelled_meanwhile(card.report_id, card.how):
            self.console.print(
                "Not saved: it was just labelled elsewhere under your name. See --reviewer.", style="red"
            )
            return self.screening.card(card.report_id)
        self.made.append((self.screening.label(card, label, duplicates=bool(card.duplicates)), card))
        if card.report_id in self.screening.state().stored.disputed:
            self.console.print("Saved. Another reviewer differs, so it is listed under --conflicts.")
        return self._next()

    def _remark(self, card: Card, kind: str) -> Card:
        self.console.print(f"{kind.capitalize()}{' (-name takes one off)' * (kind == 'tags')} > ", end="")
        typed, screening = sys.stdin.readline().strip(), self.screening
        if kind == "note":
            screening.note(card, typed)
        elif kind == "tags":
            screening.tag(card, typed.removeprefix("-"), typed.startswith("-"), bool(card.duplicates))
        else:
            screening.mark(typed, 1 if kind == "for" else -1)
        shown_again = screening.card(card.report_id, card.how)
        return shown_again if card.duplicates else _alone(shown_again)

    def _next(self) -> Card | None:
        screening = self.screening
        if self.review == SETTLED:
            conflicts = sorted(screening.conflicts(), key=lambda conflict: bool(conflict.duplicate_of))
            return screening.card(conflicts[0].report_id, SETTLED) if conflicts else None
        if self.review:
            return next(map(screening.card, screening.changed() or screening.state().unseen), None)
        return screening.next_card(self.strategy, self.subset, self.double)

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
            self.console.print(answer if answer in KEYS.values() else "That is not one of the keys.")
            if answer in KEYS.values():
                return answer

    def _show(self, card: Card, whole: bool) -> None:
        say, report = self.console.print, card.report
        title = [card.report_id + (f" ×{card.count}" if card.duplicates else "")]
        title += [str(report[detail]) for detail in DETAILS if report[detail]]
        say()
        self.console.rule(Text(printable("  ".join(title)), "bold"), align="left")
        say(_marked(card, "description"))
        if report["manufacturer_narrative"]:
            narrative = _marked(card, "manufacturer_narrative")
            if len(narrative) > NARRATIVE_CHARACTERS and report["description"] and not whole:
                narrative = narrative[:NARRATIVE_CHARACTERS] + Text("... [m] shows the rest", "dim")
            say(Text("\nManufacturer: ", "bold") + narrative)
        say()
        for heading, line in _lines_under(card):
            if line:
                say(Text(f"{heading:<9}", "dim") + Text(printable(line)), soft_wrap=True)
        self._show_progress()

    def _show_progress(self) -> None:
        self.console.print(summary(self.screening.progress(self.rule.recall, self.rule.confidence)))


def _alone(card: Card) -> Card:
    return replace(card, duplicates=[], variants=[], differences=[])


def _lines_under(card: Card) -> list[tuple[str, str | None]]:
    score = "" if card.score is None else f" Score {card.score:+.2f} (uncalibrated)."
    copies = f"Your label also goes to {card.count - 1:,} near-duplicates." if card.duplicates else None
    return [
        ("Problems", "; ".join(card.report["problem_codes"] or ())),
        (
            "Patient",
            "; ".join(
                [*(card.report["patient_problem_codes"] or ()), *(card.report["patient_outcomes"] or ())]
            ),
        ),
        ("Why", card.reason + score),
        ("Label", in_words(card.votes) or card.label),
        ("For", ", ".join(word.word for word in card.words if word.weight > 0)),
        ("Against", ", ".join(word.word for word in card.words if word.weight < 0)),
        *(
            ("Near", f"{near['report_id']} ({near['label']}) {excerpt(near['description'])}")
            for near in card.nearest
        ),
        ("Copies", copies),
        ("They add", ", ".join(card.variants)),
        ("Differ", "; ".join(f"{each.field} ({each.values} values)" for each in card.differences)),
        ("Tags", ", ".join(card.tags)),
        ("Tag it?", ", ".join(card.suggested_tags)),
        ("Note", card.note),
        ("Notes", in_words(card.other_notes)),
        ("FDA", card.url),
    ]


def _marked(card: Card, field: str) -> Text:
    text = Text(printable(card.report[field]))
    for word in card.words:
        for span in word.spans:
            if span.field == field:
                text.stylize("bold green" if word.weight > 0 else "red", span.start, span.end)
    return text
