"""The parameters of `method: lsi`, grouped by the first stage that each one changes."""

from typing import Literal

from pydantic import Field

from eigenterm.core.parameters import Parameters


class MatrixSettings(Parameters):
    values: Literal["real", "complex"] = "real"
    # The rest shapes the complex matrix only. A concept's own names weigh 1.
    relative_weight: float = Field(0.5, gt=0, le=1)
    direction_weight: float = Field(1.0, ge=0)
    max_ancestors: int = Field(100, ge=0, le=1000)
    max_siblings: int = Field(50, ge=0, le=1000)
    relative_names: Literal["preferred", "all"] = "preferred"


class DecompositionSettings(Parameters):
    rank: int = Field(500, ge=1, le=5000)
    seed: int = Field(0, ge=0)


class PlacementSettings(Parameters):
    # Coordinates are S^-scaling U^H x: 1 is the paper's formula, and 0 drops S^-1.
    scaling: float = Field(1.0, ge=0, le=2)


class LsiSettings(Parameters):
    matrix: MatrixSettings = MatrixSettings()
    decomposition: DecompositionSettings = DecompositionSettings()
    index: PlacementSettings = PlacementSettings()
