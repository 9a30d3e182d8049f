import numpy as np
import pytest

from eigenterm.reports.screening.estimate import draw, estimate_count


def test_the_estimate_scales_up_each_stratum():
    strata, sizes = np.repeat([0, 1], [10, 20]), np.array([50, 400])
    count, low, high = estimate_count(7, strata, sizes, np.isin(np.arange(30), [0, 1, 2, 3, 10]))
    assert count == 7 + 50 * 4 / 10 + 400 / 20 and 12 <= low < count < high


@pytest.mark.parametrize("share, skill", [(0.01, 2), (0.1, 0), (0.1, 1.5), (0.6, 1)])
def test_the_interval_covers_the_truth_however_good_the_ranking_is(share, skill):
    random = np.random.default_rng(0)
    truth = random.random(2000) < share
    scores, covered, counts = skill * truth + random.normal(size=2000), 0, []
    for seed in range(200):
        drawn = draw(np.arange(2000), scores, 100, seed)
        count, low, high = estimate_count(0, drawn.strata, drawn.sizes, truth[drawn.rows])
        covered += low <= truth.sum() <= high
        counts.append(count)
    assert covered >= 0.93 * 200
    assert np.mean(counts) == pytest.approx(truth.sum(), abs=3 * np.std(counts) / np.sqrt(200))


def test_a_sample_gives_its_estimate_once_it_is_read_and_lapses_with_a_rebuild(build, topics):
    screening = build().screen()
    screening.import_labels({"air-00": 1, "screen-00": 0})
    screening.draw_sample(40)
    for read in range(40):
        assert (screening.progress().estimate.sample_read, screening.progress().estimate.low) == (read, None)
        screening.label(card := screening.next_card("estimate", "keypad"), card.report_id.startswith("air"))
    progress = screening.progress()
    assert screening.next_card("estimate") is None and progress.stopping.p_value == 1
    assert progress.interesting <= progress.estimate.low <= 30 <= progress.estimate.high < 45
    assert build(topics(31)).screen().progress().estimate is None


def test_a_sample_of_everything_is_exact(build, topics):
    screening = build(topics(3)).screen()
    while card := screening.next_card("estimate"):
        screening.label(card, card.report_id.startswith("air"))
    assert screening.progress().estimate.message.startswith(
        "About 3 reports are interesting: with 95% confidence, from 3 to 3"
    )
