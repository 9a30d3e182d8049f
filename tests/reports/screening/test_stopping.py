import numpy as np
import pytest
from scipy.stats import hypergeom

from eigenterm.core.errors import UserError
from eigenterm.reports.screening.simulation import replay, simulate, true_labels
from eigenterm.reports.screening.stopping import StoppingRule, chance_of_escape


@pytest.mark.parametrize("found, missing", [(0, 1), (18, 1), (19, 2), (95, 6), (100, 6)])
def test_shortfall(found, missing):
    assert StoppingRule().shortfall(found) == missing
    assert found / (found + missing) < 0.95


@pytest.mark.parametrize("unread, run, found", [(1000, 500, 100), (5000, 700, 600), (300, 290, 10)])
def test_the_p_value_bounds_the_summed_hypergeometric_chances(unread, run, found):
    rule = StoppingRule()
    exact = hypergeom.pmf(0, unread, np.arange(rule.shortfall(found), unread + 1), run).sum()
    p_value = rule.p_value(found, unread - run, chance_of_escape(range(unread, unread - run, -1)))
    assert exact <= p_value <= 1.25 * exact


def test_the_rule_holds_when_the_ranking_is_no_better_than_chance():
    rule, random, short = StoppingRule(0.9, 0.8), np.random.default_rng(0), 0
    for _ in range(400):
        found, passed_over = 0, 1.0
        for read, find in enumerate((random.permutation(300) < 60).tolist()):
            found, passed_over = found + find, 1.0 if find else passed_over * (1 - 1 / (300 - read))
            if rule.can_stop(found, 299 - read, passed_over):
                break
        short += found < 54
    assert 0 < short <= 0.2 * 400


def test_more_to_read_is_exactly_enough():
    rule = StoppingRule()
    more = rule.judge(100, 1000, 1.0).more_to_read
    after = [
        rule.judge(100, 1000 - read, chance_of_escape(range(1000, 1000 - read, -1)))
        for read in (more - 1, more)
    ]
    assert [state.can_stop for state in after] == [False, True]
    assert after[0].recall_at_least < 0.95 <= after[1].recall_at_least


@pytest.mark.slow
def test_the_live_loop_reads_and_stops_as_the_simulation_does(build, topics):
    collection, rule = build(), StoppingRule(0.8, 0.9)
    truth = collection.read_labels({id: id.startswith("air") for id in topics()})
    start = collection.features.rows_of(["air-00", "screen-00"]).tolist()
    run = replay(collection.trainer, *true_labels(collection, truth), start=start, rule=rule, refit_share=0)
    assert run.recall_at_stop == 1 and run.stopped_at < 90

    screening = collection.screen()
    for report_id in ("air-00", "screen-00"):
        screening.label(report_id, truth[report_id])
    while not screening.progress(0.8, 0.9).stopping.can_stop:
        screening.label(card := screening.next_card(), truth[card.report_id])
    assert (
        list(screening.labels()) == collection.features.ids.take([row for row, _ in run.offers]).to_pylist()
    )

    grown = build(topics() | {f"new-{id}": text for id, text in topics(2, seed=1).items()})
    assert not grown.screen().progress(0.8, 0.9).stopping.can_stop


def test_reads_that_were_not_offered_by_relevance_are_no_evidence(build, topics):
    screening = build(experiment="tf").screen()
    screening.import_labels(
        {id: id.startswith("air") for id in topics() if id.startswith(("air", "battery"))}
    )
    while card := screening.next_card("relevance", "keypad"):
        screening.label(card, "uninteresting")
    assert screening.progress().read > 65 and screening.progress().stopping.p_value == 1


def test_a_simulation_needs_every_label(build):
    with pytest.raises(UserError, match="118 of 120 have none"):
        simulate(build(experiment="tf"), {"air-00": "interesting", "screen-00": "uninteresting"})


def test_a_stop_without_a_find_claims_that_none_is_left():
    stopping = StoppingRule().judge(0, 3, chance_of_escape(range(100, 3, -1)))
    assert stopping.can_stop and "nothing interesting is left" in stopping.message
