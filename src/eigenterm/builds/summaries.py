"""A stage's output, put briefly for people."""

from collections import Counter

import pyarrow.parquet as pq

from eigenterm.core import progress
from eigenterm.store.outputs import Output

REASONS_SHOWN = 5


def main_table(output: Output) -> str | None:
    """The table named as its stage is, else that of its concepts or names, else the longest."""
    for table in (output.stage, "concepts", "selected_names"):
        if table in output.rows:
            return table
    tables = [table for table in output.rows if table != "accounting"]
    return max(tables, key=output.rows.__getitem__, default=None)


def report_progress(output: Output, computed: bool) -> None:
    table = main_table(output)
    size = f"{output.rows[table]:,} {'rows' if table == output.stage else table}, " if table else ""
    progress.say(f"  {output.stage}: {size}{f'computed in {output.seconds:.1f} s' if computed else 'reused'}")
    for note in [
        *accounting_summary(output),
        *output.notes,
        *(f"Warning: {warning}." for warning in output.warnings),
    ]:
        progress.say(f"    {note}")


def accounting_summary(output: Output) -> list[str]:
    """What became of an ingest's input lines."""
    if "accounting" not in output.rows:
        return []
    outcomes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for row in pq.ParquetFile(output.table("accounting")).read().to_pylist():
        outcome = row["outcome"].replace("_", " ")
        outcomes[outcome] += row["lines"]
        if outcome != "kept":
            reasons[f"{outcome}: {row['reason']}"] += row["lines"]
    totals = ", ".join(
        f"{outcomes[name]:,} {name}" for name in ("kept", "repaired", "filtered out", "set aside")
    )
    details = [f"  {lines:,} {reason}" for reason, lines in reasons.most_common(REASONS_SHOWN)]
    more = ['  For the rest: eigenterm sql "FROM accounting"'] if len(reasons) > REASONS_SHOWN else []
    return [f"Input lines: {totals}.", *details, *more]
