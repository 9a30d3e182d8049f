"""The terminologist's features. Editions are built by the command, which the workbench also runs."""

from collections.abc import Iterator
from functools import cache

import eigenterm
from benchmarks.support.features import Feature, api, ask, form
from benchmarks.support.samples import Sample

ONE_PHRASE = "kidney cancr"


def term_features(sample: Sample, interface: str) -> Iterator[Feature]:
    yield from _editions(sample)
    yield from _linking(sample)
    yield from _mapping(sample, f"{sample.name}-{interface}")
    concept_id = sample.column("new/concepts", "id")[0]
    yield Feature(
        "curate", ["curate", "alias", "our shorthand", concept_id, "--edition", f"{sample.name}-new"]
    )
    yield Feature("help", ["--help"])


def _editions(sample: Sample) -> Iterator[Feature]:
    folder, name = sample.folder, sample.name
    builds = {
        "build terms": [folder / "old", "--edition", f"{name}-old", "--family", name],
        "build terms, next edition": [folder / "new", "--edition", f"{name}-new", "--family", name],
        "build terms, nothing to do": ["--edition", f"{name}-new"],
        "build ICD-10-CM": [folder / "icd10cm_order_2020.txt", "--edition", f"{name}-icd"],
        "build OMOP": [folder / "athena", "--edition", f"{name}-omop"],
    }
    for feature, words in builds.items():
        yield Feature(feature, ["build", "terms", *words])
    yield Feature(
        "diff",
        ["diff", f"{name}-old", f"{name}-new", "--format", "csv"],
        lambda: eigenterm.diff_editions(f"{name}-old", f"{name}-new"),
    )


def _linking(sample: Sample) -> Iterator[Feature]:
    edition, texts = f"{sample.name}-new", sample.column("texts", "text")
    linker = cache(lambda: eigenterm.load_linker(edition))
    yield Feature(
        "link one",
        ["link", ONE_PHRASE, "--edition", edition],
        lambda: linker().link([ONE_PHRASE]),
        form("/lookup/phrase", edition=edition, phrase=ONE_PHRASE),
    )
    for feature, kind in {"link": "new", "link to ICD-10-CM": "icd", "link to OMOP": "omop"}.items():
        yield _linking_a_file(feature, sample, f"{sample.name}-{kind}")
    yield Feature(
        "annotate",
        ["annotate", "--file", sample.folder / "texts.csv", "--edition", edition, "--format", "jsonl"],
        lambda: eigenterm.load_annotator(edition).annotate(texts),
        api("annotate", edition=edition, texts=texts),
        once=True,
    )


def _linking_a_file(feature: str, sample: Sample, edition: str) -> Feature:
    phrases = sample.column("phrases", "phrase")
    return Feature(
        feature,
        ["link", "--file", sample.folder / "phrases.csv", "--edition", edition, "--format", "csv"],
        lambda: eigenterm.load_linker(edition).link(phrases),
        api("link", edition=edition, phrases=phrases),
        once=True,
    )


def _mapping(sample: Sample, name: str) -> Iterator[Feature]:
    file, out = sample.folder / "list.csv", sample.folder / "mapped"
    old, new, concept_id = f"{sample.name}-old", f"{sample.name}-new", sample.column("old/concepts", "id")[0]
    project = cache(lambda: eigenterm.load_project(name))
    yield Feature(
        "map new",
        ["map", "new", name, "--file", file, "--edition", old],
        lambda: eigenterm.new_project(name, file, old),
        form("/mapping/new", file, name=name, edition=old),
        once=True,
    )
    yield Feature("map, first page", request=ask("GET", f"/mapping/{name}"), once=True)
    yield Feature(
        "map decide",
        ["map", "decide", name, "L1", concept_id],
        lambda: project().decide("L1", concept_id),
        api("map/decide", project=name, code="L1", concept_ids=[concept_id]),
    )
    yield Feature(
        "map list",
        ["map", "list", name, "--format", "jsonl"],
        lambda: project().rows(),
        api("map/list", project=name, limit=len(sample.column("list", "code"))),
        once=True,
    )
    yield Feature(
        "map export",
        ["map", "export", name, out.with_suffix(".xlsx")],
        lambda: project().export(out.with_suffix(".xlsx")),
        form(f"/mapping/{name}/export", format="xlsx"),
        once=True,
    )
    yield Feature(
        "map update",
        ["map", "update", name, "--edition", new],
        lambda: project().update(new),
        form("/mapping/update", name=name, edition=new),
        once=True,
    )
