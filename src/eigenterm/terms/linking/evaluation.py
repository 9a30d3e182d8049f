"""The `term_evaluation` stage: accuracy against gold phrases, or a self-check when there are none."""

import random
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.plots import save_figure
from eigenterm.files.duck import connect
from eigenterm.files.stage_folder import Facts, StageFolder, Stages, TableFile
from eigenterm.sources.phrases import Example, read_examples
from eigenterm.terms.curation import Rules
from eigenterm.terms.linking.batches import BatchLinker, LinkOptions, in_batches
from eigenterm.terms.results import LinkResult, Match
from eigenterm.terms.selected import Selection
from eigenterm.terms.settings import SelfCheckSettings

DEPTH = 10  # a right answer below this rank counts as a miss

TERM_EVALUATION = pa.schema(
    [
        ("trial", pa.string()),  # gold, or for a self-check as_is or perturbed
        ("phrase", pa.string()),
        ("gold_ids", pa.list_(pa.string())),
        ("predicted_id", pa.string()),
        ("status", pa.string()),
        ("rank", pa.int32()),  # null for a miss
    ]
)


class TermEvaluation(StageFolder[Facts]):
    stage = "term_evaluation"
    format = 2
    facts_type = Facts
    term_evaluation = TableFile(TERM_EVALUATION)


def _is_gold(match: Match, gold_ids: Collection[str]) -> bool:
    """A classification never answers with a parent, so any code under a gold one will do."""
    return match.concept_id in gold_ids or any(
        step.partition(" ")[0] in gold_ids for step in match.path or ()
    )


def gold_rank(result: LinkResult, gold_ids: Collection[str]) -> int | None:
    """The least k at which each part of the answer has a gold id among its first k, as BioSyn scores."""
    ranks = [
        next((rank for rank, match in enumerate(part.matches, 1) if _is_gold(match, gold_ids)), 0)
        for part in result.parts or [result]
    ]
    return max(ranks) if all(ranks) else None


def share_within(ranks: Sequence[int | None], k: int) -> float:
    return sum(rank is not None and rank <= k for rank in ranks) / len(ranks)


def evaluate(out: Path, folders: Mapping[str, Path], parameters: dict[str, Any], gold: Path | None) -> Facts:
    stages = Stages(folders)
    linker, selection = BatchLinker(stages), stages.open(Selection)
    settings = SelfCheckSettings(**parameters["evaluation"])
    trials = {"gold": read_examples(gold)} if gold else _self_check(selection, settings)
    rows = [row for trial, examples in trials.items() for row in _attempt(linker, trial, examples)]
    pq.write_table(pa.Table.from_pylist(rows, TERM_EVALUATION), TermEvaluation(out).term_evaluation)

    ranks = {trial: [row["rank"] for row in rows if row["trial"] == trial] for trial in trials}
    if not gold:
        return _self_check_result(ranks)
    _plot(out / "ranks.png", ranks["gold"])
    return _accuracy(rows, selection)


def _attempt(linker: BatchLinker, trial: str, examples: Sequence[Example]) -> list[dict[str, Any]]:
    batches = in_batches([(example.phrase, example.context or "") for example in examples])
    no_rules = Rules([], linker.concepts)
    results = [result for rows in batches for result in linker.link(no_rules, LinkOptions(DEPTH), rows)]
    return [
        {
            "trial": trial,
            "phrase": example.phrase,
            "gold_ids": example.concept_ids,
            "predicted_id": "|".join(part.best.concept_id for part in result.parts or [result] if part.best),
            "status": result.status,
            "rank": gold_rank(result, example.concept_ids),
        }
        for example, result in zip(examples, results, strict=True)
    ]


def _accuracy(rows: list[dict[str, Any]], selection: Selection) -> Facts:
    ranks = [row["rank"] for row in rows]
    matched = [row["rank"] for row in rows if row["status"] == "matched"]
    metrics = {
        "accuracy_at_1": share_within(ranks, 1),
        "accuracy_at_5": share_within(ranks, 5),
        "mrr": sum(1 / rank for rank in ranks if rank) / len(ranks),
        "matched_coverage": len(matched) / len(rows),
        **({"matched_precision": share_within(matched, 1)} if matched else {}),
    }
    notes = [
        f"Accuracy on {len(rows):,} gold phrases: {metrics['accuracy_at_1']:.1%} at 1, "
        f"{metrics['accuracy_at_5']:.1%} at 5, MRR {metrics['mrr']:.3f}."
    ]
    selected = set(pq.read_table(selection.selected_concepts, columns=["concept_id"])[0].to_pylist())
    if absent := sum(selected.isdisjoint(row["gold_ids"]) for row in rows):
        notes.append(f"{absent:,} of them name no concept of this index, and count as misses.")
    return Facts(metrics=metrics, notes=notes)


def _self_check(selection: Selection, settings: SelfCheckSettings) -> dict[str, list[Example]]:
    with connect(selection.folder) as database:
        sample = database.execute(
            """WITH sample AS (
                SELECT name FROM selected_names WHERE kind NOT IN ('expression', 'heading')
                ORDER BY md5(name || $seed) LIMIT $size)
            SELECT names.name, list(concept_id ORDER BY concept_id)
            FROM selected_names names JOIN selected_concepts USING (concept)
            WHERE names.name IN (FROM sample) GROUP BY ALL ORDER BY 1""",
            {"seed": str(settings.seed), "size": settings.self_check_names},
        ).fetchall()
    chance = random.Random(settings.seed)
    return {
        "as_is": [Example(name, tuple(ids)) for name, ids in sample],
        "perturbed": [Example(perturb(name, chance), tuple(ids)) for name, ids in sample],
    }


def perturb(name: str, chance: random.Random) -> str:
    """The name as it might be mistyped: its last word first, or a letter of its longest word dropped."""
    words = name.split()
    if len(words) > 1 and chance.random() < 0.5:
        return " ".join([words[-1], *words[:-1]])
    longest = max(words, key=len)
    if len(longest) < 5:
        return name.swapcase()
    cut = chance.randrange(1, len(longest) - 1)
    return name.replace(longest, longest[:cut] + longest[cut + 1 :], 1)


def _self_check_result(ranks: Mapping[str, list[int | None]]) -> Facts:
    as_is, perturbed = share_within(ranks["as_is"], 1), share_within(ranks["perturbed"], 1)
    note = (
        f"Self-check on {len(ranks['as_is']):,} of the edition's own names: {as_is:.1%} find their concept "
        f"as they are, {perturbed:.1%} when perturbed. Gold phrases would measure real use."
    )
    return Facts(metrics={"self_check_as_is": as_is, "self_check_perturbed": perturbed}, notes=[note])


def _plot(path: Path, ranks: Sequence[int | None]) -> None:
    with save_figure(path) as figure:
        axes = figure.subplots()
        depths = range(1, DEPTH + 1)
        axes.plot(depths, [share_within(ranks, k) for k in depths], marker="o")
        axes.set(xlabel="Candidates read", ylabel="Share with the right concept", ylim=(0, 1.02))
        axes.set_title("Accuracy on gold phrases")
