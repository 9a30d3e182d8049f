"""How many fewer corrections a reviewer makes because decisions teach the linker.

A gold set is replayed as a project, the commonest row first. Each row's suggestion is read, and then the row
is approved with its gold concept. Options: --split dev|test, --sets NAME...
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import eigenterm
from benchmarks.support import usagi_peer
from benchmarks.support.linking_sets import LinkingSet, Mention
from benchmarks.support.measure import require
from eigenterm.core.home import home
from eigenterm.core.progress import say
from eigenterm.store.mapping_records import RowDecision, Target
from eigenterm.store.mapping_store import RowFilter
from eigenterm.terms.mapping.deciding import Choice
from eigenterm.terms.mapping.teaching import answer_of
from eigenterm.text.abbreviations import expand, long_forms

SETS = ("askapatient", "ncbi", "bc5cdr_disease")
NUMBERS = count()


def run(data: Path, options: list[str]) -> dict:
    parser = argparse.ArgumentParser(prog="mapping-replay")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS[:1])
    chosen = parser.parse_args(options)
    found: dict = {}
    for name in chosen.sets:
        dataset = LinkingSet(data / "linking" / name)
        eigenterm.build_terms(dataset.folder, edition=name, family=name)
        mentions, train = _written_out(dataset, chosen.split), _written_out(dataset, "train")
        random.Random(0).shuffle(mentions)
        seen = {mention.phrase.casefold() for mention in train}
        unseen = [mention for mention in mentions if mention.phrase.casefold() not in seen]
        found[name] = {
            "every mention": _replay(dataset, mentions),
            "distinct phrases": _replay(dataset, _distinct(mentions)),
            "every mention, after train": _replay(dataset, mentions, train),
            "distinct new phrases, after train": _replay(dataset, _distinct(unseen), train),
        }
        say(f"{name}: {json.dumps(found[name])}")
    return {"split": chosen.split, "sets": found}


def _written_out(dataset: LinkingSet, split: str) -> list[Mention]:
    """A list has no documents, so each phrase gets the abbreviations that its document defines."""
    mentions = dataset.mentions(split)
    return [each._replace(phrase=expand(each.phrase, long_forms(each.context))) for each in mentions]


def _distinct(mentions: Sequence[Mention]) -> list[Mention]:
    """Each phrase once, as in a list of codes, with its commonest answer. The commonest phrase is first."""
    by_phrase: dict[str, list[Mention]] = {}
    for mention in mentions:
        by_phrase.setdefault(mention.phrase.casefold(), []).append(mention)
    return [
        own[0]._replace(gold_ids=Counter(each.gold_ids for each in own).most_common(1)[0][0])
        for own in sorted(by_phrase.values(), key=len, reverse=True)
    ]


def _replay(dataset: LinkingSet, mentions: Sequence[Mention], earlier: Sequence[Mention] = ()) -> dict:
    """The `earlier` rows are decided first, and not counted."""
    everything = [*earlier, *mentions]
    file = home() / "list.jsonl"
    file.write_text("".join(json.dumps({"phrase": each.phrase}) + "\n" for each in everything))
    project = eigenterm.new_project(f"replay-{next(NUMBERS)}", file, dataset.folder.name)
    rows = [row.source for row in project.page(RowFilter(), size=len(everything)).rows]
    linker = project.linker()

    def right_choice(row) -> Choice:
        known = [id for id in everything[row.number - 1].gold_ids if linker.concepts.row(id) is not None]
        return Choice(
            row.id, 0, RowDecision("approved" if known else "no_concept", tuple(map(Target, known)))
        )

    if earlier:
        project.save([right_choice(row) for row in rows if row.number <= len(earlier)], "A")
    unaided = taught = 0
    for row in (row for row in rows if row.number > len(earlier)):
        gold = set(everything[row.number - 1].gold_ids)
        (suggestion,) = project.suggest([row])
        unaided += set(answer_of(suggestion.result)) != gold
        taught += {target.concept_id for target in suggestion.targets} != gold
        project.save([right_choice(row)], "A")
    require(project.progress().done == len(everything), "some rows were not decided")

    names = sorted(dataset.names(), key=lambda name: not name[2])
    best = usagi_peer.best_names([name for _, name, _ in names], [each.phrase for each in mentions])
    usagi = sum({names[at][0]} != set(each.gold_ids) for at, each in zip(best, mentions, strict=True))
    corrections = {"usagis_method": usagi, "unaided": unaided, "taught": taught}
    return {"rows": len(mentions), **corrections, "fewer": round(1 - taught / unaided, 3)}
