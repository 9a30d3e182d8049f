"""What follows a promotion: the review of the family's mapping projects."""

import dagster as dg

from eigenterm.assets.wiring import terms_asset
from eigenterm.resources.store import STAGES, TermsRun
from eigenterm.terms.mapping.following import review_projects


def project_reviewer(published_edition: dg.AssetSpec) -> dg.AssetSpec:
    @terms_asset(deps=[published_edition], kinds={"sqlite"})
    def mapping_review(run: TermsRun) -> dg.MaterializeResult:
        """Moves the family's mapping projects to its current edition, and flags what needs a person."""
        run.output(STAGES[published_edition.key])
        return dg.MaterializeResult(metadata={"rows_by_project": review_projects(run.recipe.family)})

    return mapping_review
