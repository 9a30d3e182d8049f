"""What a user can say about reading reports."""

import re
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from eigenterm.core.options import option
from eigenterm.core.parameters import Parameters

EventType = Literal["Death", "Injury", "Malfunction", "Other"]
# Ingestion knows one of the demo's reports by the start of its report number.
GENERATED_PREFIX = "GENERATED-"


class ReportFilter(Parameters):
    """Which reports to keep."""

    product_codes: tuple[str, ...] = Field(
        default=(), description="Keep reports on these product codes, such as FRN."
    )
    event_types: tuple[EventType, ...] = Field(default=(), description="Keep reports of these event types.")
    since: date | None = Field(
        default=None, description="Keep reports that FDA received on or after this day."
    )
    until: date | None = Field(
        default=None, description="Keep reports that FDA received on or before this day."
    )

    def filters(self) -> dict[str, str]:
        """The filters that are set, each as the user would type it."""
        given = {name: value for name in ReportFilter.model_fields if (value := getattr(self, name))}
        return {
            name: f"{option(name.removesuffix('s'))} {','.join(value) if isinstance(value, tuple) else value}"
            for name, value in given.items()
        }

    @field_validator("product_codes", mode="before")
    @classmethod
    def _upper_case(cls, value: Any) -> list[str]:
        return sorted({word.upper() for word in _words(value)})

    @field_validator("event_types", mode="before")
    @classmethod
    def _capitalised(cls, value: Any) -> list[str]:
        return sorted({word.capitalize() for word in _words(value)})

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is later than until ({self.until})")
        return self


class ReportOptions(ReportFilter):
    """Which columns of a table to read, and which reports to keep."""

    id_column: str | None = Field(default=None, description="A table's column of report ids.")
    text_column: str | None = Field(default=None, description="A table's column of event descriptions.")
    narrative_column: str | None = Field(
        default=None, description="A table's column of manufacturer narratives."
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook to read.")
    date_order: Literal["month-first", "day-first"] | None = Field(
        default=None, description="How to read a column of dates when all of them look like 01/02/2024."
    )


def _words(value: Any) -> list[str]:
    """The items of a repeated option, each of which may itself be a list such as "FRN, MEB"."""
    items = value if isinstance(value, list | tuple) else [value or ""]
    return [word for item in items for word in re.findall(r"[^,;\s]+", str(item))]
