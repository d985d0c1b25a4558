from collections import Counter

import numpy as np
import pytest

from connectors.issue import Change, rewind
from connectors.sandbox.state import edited
from models.evaluation.figures import calibration_error
from models.labels import standard
from models.labels.bulk_edits import bulk_edited
from models.labels.classifiers import CLASSIFIERS, balanced, logistic
from models.labels.head import Examples, marks, proposals, train_head
from models.labels.scales import PRIORITY, SEVERITY
from models.labels.spellings import old_spellings, respell
from models.labels.standard import COMPONENT, REASSIGN, REOPEN
from models.skill import auc_skill, earned_threshold
from tests.factories import day, issue


def label(target, bug, when):
    return target.label(bug, day(when))


def head_for(rows, final, filed=(), target=COMPONENT):
    classes = tuple(sorted(set(final)))
    context = marks([filed], classes).T

    def learn(cases, answers, weights, count):
        return logistic(rows[cases], answers, weights, count)

    head = train_head(
        target, Examples(rows, [(name,) for name in final], [filed] * len(final), lambda *_: context, learn), 0.75
    )
    return head, lambda new: np.array([head.chances(row[None], context) for row in new])


def test_usual_value_names_need_no_mapping():
    assert list(map(SEVERITY.classify, ["Blocker", "S2", "normal", "enhancement", ""])) == [
        "severe",
        "severe",
        "normal",
        "minor",
        None,
    ]
    assert list(map(PRIORITY.classify, ["P1", "Critical", "Major", "Medium", "Lowest"])) == [
        "high",
        "high",
        "medium",
        "medium",
        "low",
    ]
    assert PRIORITY.with_values({"Major": "high"}).classify("major") == "high"
    assert SEVERITY.wording(["Critical", "Major", "Normal", "Trivial"]) == {
        "severe": "Major or above",
        "normal": "Normal",
        "minor": "Trivial",
    }


def test_an_outcome_is_a_label_only_once_it_has_had_time_to_happen():
    new = issue(1, severity="normal", components=("UI",))
    resolved = edited(new, day(2), "a", state="resolved", resolution="FIXED")
    assert [
        label(standard.SEVERITY, new, 5),
        label(standard.SEVERITY, new, 100),
        label(standard.SEVERITY, resolved, 5),
    ] == [
        (),
        ("normal",),
        ("normal",),
    ]
    assert [label(REOPEN, resolved, 5), label(REOPEN, resolved, 40)] == [(), ("no",)]
    assert label(REOPEN, edited(resolved, day(3), "a", state="open"), 40) == ("yes",)
    assert label(REOPEN, issue(1, state="resolved", history=None), 400) == ()


def test_filling_a_blank_field_is_not_a_reassignment():
    resolved = edited(issue(1, components=("UI",)), day(2), "a", state="resolved", priority="High")
    assert label(REASSIGN, resolved, 9) == ("no",)
    assert label(REASSIGN, edited(resolved, day(3), "a", components=("Core",)), 9) == ("yes",)


def test_an_old_spelling_is_mapped_so_that_it_cannot_give_the_answer_away():
    def moved(number, old, new, now):
        return issue(number, components=(now,), history=(Change(day(9), "a", "components", old, new),))

    issues = [moved(1, "Misc", "Dbg", "Debugger"), moved(2, "Dbg", "Misc", "Misc")]
    assert respell(rewind(issues[1]), old_spellings(issues)).components == ("Debugger",)


def test_a_mass_edit_is_told_from_triage():
    swept = [edited(issue(n), day(99), "admin", priority="Low") for n in range(30)]
    found = bulk_edited([*swept, edited(issue(40), day(99), "admin", priority="High")])
    assert (found["0"], found["40"]) == ({"priority"}, set())


def test_a_head_is_calibrated_to_the_recent_rate():
    random = np.random.default_rng(0)
    rows = random.normal(size=(5000, 5))
    truth = random.random(5000) < 1 / (1 + np.exp(-2 * rows[:, 0] + np.where(np.arange(5000) < 1500, -1, 1)))
    head, predict = head_for(rows[:3000], np.where(truth[:3000], "yes", "no").tolist(), target=REOPEN)
    assert head.skill.proven and calibration_error(predict(rows[3000:])[:, 1], truth[3000:]) < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_a_head_on_noise_earns_nothing(seed):
    random = np.random.default_rng(seed)
    head, _ = head_for(
        random.normal(size=(400, 50)), random.choice(["high", "medium", "low"], 400).tolist(), ("medium",)
    )
    assert not head.skill.proven and head.threshold is None


def test_a_class_that_fell_out_of_use_is_retired():
    final = ["Old", "Core"] * 50 + ["UI", "Core"] * 300
    assert head_for(np.random.default_rng(0).normal(size=(700, 3)), final)[0].retired == ("Old",)


def test_neither_the_filed_value_nor_the_routine_one_is_proposed():
    chances, filed = (
        np.array([[0.9, 0.1], [0.9, 0.1], [0.1, 0.9], [0.1, 0.9]]),
        np.array([[1, 0], [0, 1], [0, 0], [1, 0]], bool),
    )
    assert proposals(chances, filed, ("high", "medium"), "medium").tolist() == [-1, 0, -1, 1]


def test_the_threshold_is_where_precision_held_with_a_margin():
    chances = np.linspace(0.99, 0.60, 40)
    # 20 right of 23 is 0.87, and its standard error is 0.09; 20 of 24 falls short.
    assert earned_threshold(chances, np.arange(40) < 20, 0.75) == pytest.approx(0.77)
    assert earned_threshold(chances, np.arange(40) % 2 == 0, 0.75) is None
    assert earned_threshold(chances[:4], np.ones(4, bool), 0.75) is None


def test_auc_counts_a_tie_as_half():
    assert auc_skill(np.array([0.9, 0.5, 0.5, 0.1]), np.array([True, True, False, False])).score == 3.5 / 4


def test_balancing_triples_the_smallest_class_and_matches_the_others_to_it():
    answers = np.repeat([0, 1, 2], [4, 7, 50])
    chosen = balanced(answers)
    assert len(set(chosen)) == 36
    assert Counter((answers[case], copy > 0) for case, copy in chosen) == {
        (0, 0): 4,
        (0, 1): 8,
        (1, 0): 7,
        (1, 1): 5,
        (2, 0): 12,
    }


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_each_classifier_separates_plain_classes(name, classes):
    answers = np.arange(300) % classes
    rows = np.random.default_rng(0).normal(size=(300, 16)) + 6 * np.eye(16)[answers]
    model = CLASSIFIERS[name](rows[:200], answers[:200], np.ones(200), classes)
    assert (model.scores(rows[200:]).argmax(axis=1) == answers[200:]).mean() > 0.95
