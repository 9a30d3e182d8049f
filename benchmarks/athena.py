"""A generated Athena download through `eigenterm build terms`, against the target of 10 minutes and 8 GB.

Option: `--concepts N`, of which the target is for 6,000,000. Each comes with 6.7 relationships.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import pyarrow.csv

from benchmarks.support.commands import eigenterm, figures
from benchmarks.support.generated_athena import FIRST_ID, write_athena
from benchmarks.support.measure import require
from eigenterm.core.home import home
from eigenterm.store.outputs import Output, stages_root
from eigenterm.terms.linking.linker import load_linker

TARGET_SECONDS = 600
SAMPLE = 1000


def run(data: Path, options: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(prog="athena")
    parser.add_argument("--concepts", type=int, default=6_000_000)
    concepts = parser.parse_args(options).concepts
    source = home() / "athena"
    rows = write_athena(source, concepts)
    with pyarrow.csv.open_csv(
        source / "CONCEPT.csv", parse_options=pyarrow.csv.ParseOptions(delimiter="\t")
    ) as reader:
        sample = reader.read_next_batch().slice(0, SAMPLE).to_pylist()
    built = eigenterm("build", "terms", source)
    shutil.rmtree(source)

    linker = load_linker()
    require(len(linker.concepts) == (concepts + 1) // 2, "the standard concepts, and no others")
    mapped = [row for row in sample if (row["concept_id"] - FIRST_ID) % 10 != 9]
    targets = [str(row["concept_id"] - row["concept_id"] % 2) for row in mapped]
    for column, least in (("concept_code", 1), ("concept_name", 0.95)):  # some short names are shared
        results = linker.link([str(row[column]) for row in mapped])
        found = [
            target in (match.concept_id for match in result.matches)
            for target, result in zip(targets, results, strict=True)
        ]
        require(sum(found) >= least * len(found), f"each {column} leads to the concept that it maps to")
    outputs = (Output.read(folder) for folder in stages_root().glob("*/*") if folder.is_dir())
    stages = {output.stage: {"seconds": output.seconds, "peak_mb": output.peak_mb} for output in outputs}
    return {**rows, **figures(built), "stages": stages, "ratio": round(TARGET_SECONDS / built.seconds, 2)}
