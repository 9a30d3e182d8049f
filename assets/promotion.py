"""What follows an edition's publishing: its promotion, and the review of the family's mapping projects."""

import dagster as dg

from eigenterm.assets.sources import SOURCES
from eigenterm.assets.wiring import terms_asset
from eigenterm.builds.outcomes import HELD, record_problem
from eigenterm.builds.promotion import consider, evaluate_rival, rival_of
from eigenterm.core import progress
from eigenterm.core.options import option
from eigenterm.resources.store import STAGES, TermsRun
from eigenterm.store.catalog import Build, open_build
from eigenterm.store.fingerprints import digest
from eigenterm.terms.mapping.following import review_projects

AGAINST_CURRENT = (
    "against_current",
    "The edition is about as large and as accurate as its family's current one.",
)


def promotion(published_edition: dg.AssetSpec) -> list[dg.AssetSpec]:
    def published(run: TermsRun) -> Build:
        run.output(STAGES[published_edition.key])
        return open_build("edition", run.recipe.name, run.experiment_name)

    @terms_asset(deps=[published_edition, SOURCES["gold"]], kinds={"parquet"})
    def baseline_evaluation(run: TermsRun) -> dg.MaterializeResult | None:
        """The evaluation of the edition that this one would replace, on this one's gold phrases."""
        if not (rival := rival_of(build := published(run))):
            return None
        output = evaluate_rival(rival, build)
        metadata: dict = {
            "edition": rival.name,
            "path": dg.MetadataValue.path(output.folder),
            **output.metrics,
        }
        return dg.MaterializeResult(data_version=dg.DataVersion(output.fingerprint), metadata=metadata)

    @terms_asset(deps=[published_edition, baseline_evaluation], kinds={"json"}, verdicts=[AGAINST_CURRENT])
    def current_edition(run: TermsRun) -> dg.MaterializeResult:
        """The edition that `link` uses for the family. This one takes over if it is newer and no worse."""
        build = published(run)
        verdict = consider(build, [warning for output in build.outputs() for warning in output.warnings])
        if verdict.held_because:
            record_problem("edition", build.name, build.experiment, f"{HELD}: {verdict.held_because}")
            progress.say(
                f"{build.name} is not promoted, as {verdict.held_because}. {verdict.current} stays current. "
                f"Ask for it with {option('edition')} {build.name}, or run `eigenterm promote {build.name}`."
            )
        else:
            progress.say(f"{build.name} is the current edition of the family {build.family}.")
        check = dg.AssetCheckResult(
            asset_key="current_edition",
            check_name=AGAINST_CURRENT[0],
            passed=verdict.regression is None,
            severity=dg.AssetCheckSeverity.WARN,
            description=verdict.regression,
        )
        return dg.MaterializeResult(
            data_version=dg.DataVersion(digest(verdict.current)),
            metadata={"edition": verdict.current, "not_promoted": verdict.held_because},
            check_results=[check],
        )

    @terms_asset(deps=[current_edition], kinds={"sqlite"})
    def mapping_review(run: TermsRun) -> dg.MaterializeResult:
        """Moves the family's mapping projects to its current edition, and flags what needs a person."""
        run.output(STAGES[current_edition.key])
        return dg.MaterializeResult(metadata={"rows_by_project": review_projects(run.recipe.family)})

    return [baseline_evaluation, current_edition, mapping_review]
