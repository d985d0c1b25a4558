import numpy as np
import pytest

from models.calibration import Calibrator, calibrate, earned_threshold, rule_record, windows
from models.evaluation.figures import calibration_error

NONE = np.zeros(0)


def among_many(chances, right):
    """Spreads a few claims evenly over ten times as many cases."""
    spread = np.zeros((2, 10 * len(chances)))
    spread[:, ::10] = chances, right
    return spread[0], spread[1].astype(bool)


def test_with_no_record_the_threshold_is_the_precision():
    assert earned_threshold(NONE, NONE.astype(bool), 0.7) == 0.7


def test_a_good_record_lowers_the_threshold_but_never_below_even_odds():
    # With 10 imagined claims at the threshold t, the newer 5 give (5 + 10 t) / 15, which reaches 0.75 at t = 0.625.
    assert earned_threshold(*among_many([0.75] * 10, [True] * 10), 0.8) == 0.63
    assert earned_threshold(*among_many([0.4, 0.52] * 50, [True] * 100), 0.55) == 0.5


def test_sure_claims_earn_nothing_for_doubtful_ones_that_were_never_tried_or_mostly_wrong():
    assert earned_threshold(*among_many([0.99] * 100, [True] * 100), 0.65) == 0.65
    assert earned_threshold(*among_many([0.99, 0.99, 0.99, 0.6] * 25, [True, True, True, False] * 25), 0.65) == 0.65


def test_a_bad_record_raises_the_threshold_above_the_claims_that_failed():
    assert earned_threshold(*among_many([0.8, 0.9] * 20, [False, True] * 20), 0.7) == 0.81


def test_a_claim_that_has_lately_been_wrong_does_not_live_on_its_past():
    # 70 of 100 were right, which would do, but only 20 of the last 50.
    assert earned_threshold(*among_many([0.8] * 100, [True] * 70 + [False] * 30), 0.65) == 0.81


def test_a_frequent_claim_is_not_diluted_with_doubtful_cases():
    chances, right = np.tile([0.95, 0.95, 0.55, 0.55], 50), np.tile([True, True, True, False], 50)
    assert earned_threshold(chances, right, 0.65) == 0.65
    assert earned_threshold(*among_many(chances, right), 0.65) == 0.5


def test_a_claim_can_be_held_to_a_share_of_the_cases():
    assert earned_threshold(np.tile([0.7, 0.7, 0.7, 0.9], 10), np.ones(40, bool), 0.65, most=1 / 3) == 0.71


@pytest.mark.parametrize("precision", [0.6, 0.75, 0.9])
@pytest.mark.parametrize("seed", range(3))
def test_the_precision_holds_on_later_cases_although_the_built_in_weights_are_too_bold(precision, seed):
    random = np.random.default_rng(seed)
    signs = random.normal(size=22_000)
    right = random.random(len(signs)) < 1 / (1 + np.exp(2 - 2 * signs))
    cases = [{"sign": sign} for sign in signs]
    calibrator, _ = calibrate({"sign": 3, "constant": 1}, cases[:2000], right[:2000], precision)
    chances = 1 / (1 + np.exp(-calibrator.weights["sign"] * signs[2000:] - calibrator.weights["constant"]))
    assert calibration_error(chances, right[2000:]) < 0.04
    assert right[2000:][chances >= calibrator.threshold].mean() >= precision - 0.05


def test_no_forecast_depends_on_its_own_outcome_or_a_later_one():
    cases, right = [{"sign": n % 3} for n in range(100)], np.arange(100) % 2 == 0
    flipped = np.r_[right[:60], np.ones(40, bool)]
    before, after = (calibrate({"sign": 0, "constant": 0}, cases, each, 0.7)[1] for each in (right, flipped))
    assert before[:80].tolist() == after[:80].tolist() and (after[80:] > before[80:]).all()


def test_missing_evidence_counts_as_nothing():
    assert Calibrator({"sign": 5, "constant": np.log(3)}, 0.5).chance({}) == pytest.approx(0.75)


def test_a_rule_speaks_until_twenty_cases_have_shown_it_wrong():
    assert rule_record(0.6, [False] * 19, 0.65).holds
    assert vars(rule_record(0.6, [False] * 20, 0.65)) == {"chance": 0.3, "holds": False}
    assert not rule_record(0.6, [], 0.9).holds and rule_record(0.6, [True] * 40, 0.9).holds


def test_windows_cover_every_case_once():
    assert windows(10, 20) == [(10, 12), (12, 14), (14, 16), (16, 18), (18, 20)]
    assert windows(0, 2) == [(0, 1), (1, 2)] and windows(0, 0) == []
