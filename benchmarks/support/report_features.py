"""The analyst's features. The collection is first built by the command, which the workbench also runs."""

from collections.abc import Callable, Iterator
from functools import cache

import httpx

import eigenterm
from benchmarks.support.features import Feature, api, ask, form, job
from benchmarks.support.samples import Sample
from eigenterm.reports.screening.opening import ScreenedCollection

QUERY, EXPORTED = "(pump OR alarm*) -stapler", "patient"
Opened = Callable[[], ScreenedCollection]


def report_features(sample: Sample, interface: str) -> Iterator[Feature]:
    name, delivery = sample.name, sample.folder / f"delivery-{interface}.csv"
    build = ["build", "reports", "--collection", name]
    yield Feature(
        "build reports", [*build, sample.folder / "reports.csv", "--labels", sample.folder / "labels.csv"]
    )
    yield Feature("build reports, nothing to do", build)
    collection = cache(lambda: eigenterm.load_collection(name))
    yield from _searching(sample, collection)
    yield from _screening(sample, collection, question=interface)
    yield from _overviews(name, collection)
    yield Feature(
        "add a delivery",
        [*build, delivery, "--add"],
        lambda: eigenterm.build_reports(delivery, collection=name, add=True),
        job("/collections", delivery, collection=name),
        once=True,
    )
    yield Feature(
        "list deliveries",
        ["collection", "deliveries", name],
        lambda: eigenterm.deliveries(name),
        ask("GET", f"/collections/{name}"),
    )


def _searching(sample: Sample, collection: Opened) -> Iterator[Feature]:
    name, out = sample.name, sample.folder / "found.csv"
    search = ["search", "--collection", name]
    yield Feature(
        "search",
        [*search, QUERY],
        lambda: list(eigenterm.search(collection(), QUERY)[:20]),
        form("/reports", collection=name, query=QUERY),
    )
    yield Feature(
        "search --by",
        [*search, "--by", "maker", "--by", "month", "--format", "csv"],
        lambda: eigenterm.search(collection()).count_by("maker", "month"),
        form("/reports", collection=name, view="counts", by="maker", then_by="month"),
    )
    yield Feature(
        "search --like",
        [*search, "--like", 1],
        lambda: list(eigenterm.search(collection(), like="1")),
        form("/reports", collection=name, like="1"),
    )
    for format in ("csv", "xlsx"):
        file = out.with_suffix(f".{format}")
        yield Feature(
            f"search --output, {format}",
            [*search, EXPORTED, "--output", file],
            lambda file=file: eigenterm.search(collection(), EXPORTED).write(file),
            form(f"/reports/download.{format}", collection=name, query=EXPORTED),
            once=True,
        )
    yield Feature(
        "themes",
        ["themes", "--collection", name],
        lambda: eigenterm.find_themes(eigenterm.search(collection())),
        form("/reports", collection=name, view="themes"),
        once=True,
    )
    yield Feature(
        "same-event",
        ["same-event", "--collection", name, "--format", "csv"],
        lambda: eigenterm.event_links(eigenterm.search(collection())),
        form("/reports", collection=name, view="links"),
        once=True,
    )


def _screening(sample: Sample, collection: Opened, question: str) -> Iterator[Feature]:
    """The command `label` is timed as far as its first card."""
    name, chosen = sample.name, {"collection": sample.name, "question": question}
    label, as_a = ["label", "--collection", name, "--question", question], {**chosen, "reviewer": "A"}
    screening = cache(lambda: collection().screen(question, "A"))

    def label_in_python() -> object:
        screening().label(screening().next_card(), "interesting")
        return screening().next_card()

    def label_on_the_page(client: httpx.Client) -> object:
        report_id = api("next", **as_a)(client).json()["card"]["report_id"]
        return form("/screen/label", **as_a, report_id=report_id, label="interesting", how="chosen")(client)

    for reviewer, feature in {"A": "import labels and tags", "B": "import a colleague's labels"}.items():
        file = sample.folder / f"labels-{reviewer}.csv"
        yield Feature(
            feature,
            [*label, "--import", file, "--reviewer", reviewer],
            lambda file=file, reviewer=reviewer: screening().import_labels(file, reviewer=reviewer),
            form("/screen/import", file, **as_a, whose=reviewer),
            once=True,
        )
    yield Feature("label", label, label_in_python, label_on_the_page)
    yield Feature(
        "conflicts",
        [*label, "--conflicts"],
        lambda: screening().conflicts(),
        ask("GET", "/screen/conflicts", params=chosen),
    )
    yield Feature(
        "tag",
        call=lambda: screening().tag("1", "battery"),
        request=form("/screen/tag", **as_a, report_id="1", tag="battery"),
    )
    yield Feature(
        "mark a word",
        [*label, "--for", "alarm"],
        lambda: (screening().mark("alarm"), screening().next_card()),
        form("/screen/mark", **as_a, word="alarm", sign=1),
        once=True,
    )
    yield Feature(
        "estimate",
        [*label, "--sample", 100],
        lambda: (screening().draw_sample(100), screening().next_card("estimate")),
        form("/screen/sample", **as_a, size=100),
    )
    yield Feature(
        "rank",
        ["rank", "--collection", name, "--format", "csv"],
        lambda: collection().rank(),
        api("rank", collection=name, top=None),
    )
    truth = sample.folder / "truth.csv"
    yield Feature(
        "simulate --estimate",
        ["simulate", "--collection", name, "--labels", truth, "--runs", 1, "--estimate", 100],
        lambda: eigenterm.simulate_estimates(collection(), collection().read_labels(truth), 100, runs=1),
        once=True,
    )


def _overviews(name: str, collection: Opened) -> Iterator[Feature]:
    count = f"SELECT count(*) FROM reports WHERE collection = '{name}' AND description LIKE '%PUMP%'"
    yield Feature(
        "brief",
        ["brief", "--collection", name],
        lambda: eigenterm.brief(collection()),
        ask("GET", "/brief", params={"collection": name}),
        once=True,
    )
    yield Feature(
        "lm ngrams",
        ["lm", "ngrams", "--collection", name],
        lambda: eigenterm.load_report_models(name).frequent("", 3, 30),
        form("/models", collection=name, view="frequent"),
        once=True,
    )
    yield Feature(
        "lm compare",
        ["lm", "compare", "--collection", name, "--subset", "pump", "--subset", "catheter"],
        lambda: eigenterm.load_report_models(name).compare({"A": "pump", "B": "catheter"}),
        form("/models", collection=name, view="perplexity", a_search="pump", b_search="catheter"),
        once=True,
    )
    yield Feature("sql", ["sql", count], lambda: eigenterm.sql(count))
    yield Feature("status", ["status"], lambda: eigenterm.status(), ask("GET", "/"))
