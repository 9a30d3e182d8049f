"""Whether a new build of an edition takes over from its family's current one."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow.parquet as pq

from eigenterm.builds.editions import editions_of, is_older, make_current, promotion_lock
from eigenterm.builds.experiments import TermsExperiment
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store import catalog
from eigenterm.store.catalog import DEFAULT_EXPERIMENT, Build
from eigenterm.store.checks import schema
from eigenterm.store.families import Family, find_family
from eigenterm.store.outputs import Output, stage_folder
from eigenterm.store.stages import run_stage
from eigenterm.terms.diff.edition_diff import EditionDiff
from eigenterm.terms.linking.evaluation import TermEvaluation, evaluate, share_within
from eigenterm.terms.selected import Selection

MOST_CONCEPTS_LOST = 0.3
MOST_ACCURACY_LOST = 0.02
# Two editions are self-checked on different names, so this allows for sampling error.
MOST_SELF_CHECK_LOST = 0.15
LEAST_SELF_CHECK_NAMES = 100


@dataclass(frozen=True)
class Verdict:
    current: str  # the family's current edition, after the verdict
    regression: str | None = None  # how the build is worse than the current edition
    held_because: str | None = None


def consider(build: Build, warnings: Sequence[str]) -> Verdict:
    """Promote a published build if it should be. `warnings` are those of its stages' checks."""
    with promotion_lock():
        family = find_family(build.family)
        current = editions_of(build.family).get(family.current) if family else None
        if family is None or current is None:
            return Verdict(make_current(build).current)
        if family.current == build.name:
            return Verdict(build.name)
        if reason := _out_of_turn(build, current, family):
            return Verdict(family.current, held_because=reason)
        current = _comparable(current, build)
        regression = _shrinkage(build, current) or _lost_accuracy(build, current)
        if reason := regression or next(iter(warnings), None):
            return Verdict(family.current, regression, reason)
        return Verdict(make_current(build).current)


def rival_of(build: Build) -> Build | None:
    """The current edition, if this build may take over from it."""
    family = find_family(build.family)
    current = editions_of(build.family).get(family.current) if family else None
    if not (family and current) or current.name == build.name or _out_of_turn(build, current, family):
        return None
    return _comparable(current, build)


def evaluate_rival(rival: Build, build: Build) -> Output:
    """On the build's gold phrases. This is the rival's own evaluation, unless they or the code differ."""
    gold = TermsRecipe.model_validate(build.recipe).gold
    rival.parameters(TermsExperiment)  # brings its settings up to date
    inputs = Output.read(rival.open(TermEvaluation).folder).inputs
    index = {stage: stage_folder(stage, fingerprint) for stage, fingerprint in inputs}
    checks = [schema(TermEvaluation.schemas())]  # as its asset has, for they count in the fingerprint
    return run_stage(TermEvaluation.stage, evaluate, index, rival.settings, gold, checks=checks)[0]


def _comparable(current: Build, build: Build) -> Build:
    is_built = build.experiment in catalog.experiments("edition", current.name)
    return catalog.open_edition(current.name, build.experiment if is_built else current.experiment)


def _out_of_turn(build: Build, current: Build, family: Family) -> str | None:
    if is_older(build.recipe, current.recipe):
        return f"it is older than {current.name}"
    if build.name in family.passed_over:
        return f"{current.name} was promoted over it by hand"
    served = catalog.experiments("edition", current.name)
    if DEFAULT_EXPERIMENT in served:
        served = [DEFAULT_EXPERIMENT]
    if build.experiment not in (*served, DEFAULT_EXPERIMENT):
        return f"{build.experiment} is a trial: {current.name} is served with {', '.join(served)}"
    return None


def _shrinkage(build: Build, current: Build) -> str | None:
    new, old = (each.open(Selection).concept_count for each in (build, current))
    if new < (1 - MOST_CONCEPTS_LOST) * old:
        return f"it has {new:,} concepts, against {old:,} in {current.name}"
    return None


def _lost_accuracy(build: Build, current: Build) -> str | None:
    gold = TermsRecipe.model_validate(build.recipe).gold
    # The asset `baseline_evaluation` has stored this, unless another edition has been promoted since.
    baseline = evaluate_rival(current, build)
    skipped = _renumbered(build) if gold else set()
    new, old = _ranks(build.open(TermEvaluation), skipped), _ranks(TermEvaluation(baseline.folder), skipped)

    if gold and new and share_within(new, 1) < share_within(old, 1) - MOST_ACCURACY_LOST:
        measure = "accuracy on the gold phrases"
    elif min(len(new), len(old)) >= 2 * LEAST_SELF_CHECK_NAMES and (
        share_within(new, 1) < share_within(old, 1) - MOST_SELF_CHECK_LOST
    ):
        measure = "self-check"
    else:
        return None
    return (
        f"its {measure} is {share_within(new, 1):.1%}, against {share_within(old, 1):.1%} for {current.name}"
    )


def _ranks(evaluation: TermEvaluation, skipped_ids: set[str]) -> list[int | None]:
    rows = pq.read_table(evaluation.term_evaluation, columns=["gold_ids", "rank"]).to_pylist()
    return [row["rank"] for row in rows if skipped_ids.isdisjoint(row["gold_ids"])]


def _renumbered(build: Build) -> set[str]:
    """Concepts that live on under another id. Gold phrases that name one say nothing of the new index."""
    retired = pq.read_table(build.open(Thesaurus).retired, filters=[("fate", "=", "merged")])
    ids = set(retired["concept_id"].to_pylist())
    if build.has(EditionDiff):
        new_ids = [("change", "in", ["merged", "reidentified"])]
        changes = pq.read_table(build.open(EditionDiff).edition_diff, filters=new_ids)
        ids.update(changes["concept_id"].to_pylist())
    return ids
