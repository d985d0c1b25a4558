from collections import Counter

import numpy as np
import pytest

from connectors.issue import Change, rewind
from connectors.sandbox.state import edited
from models.archive import Archive
from models.evaluation.figures import calibration_error
from models.labels import standard
from models.labels.bulk_edits import bulk_edited
from models.labels.classifiers import CLASSIFIERS, balanced, logistic
from models.labels.head import Examples, is_news, marks, train_head
from models.labels.scales import PRIORITY, SEVERITY
from models.labels.spellings import old_spellings, respell
from models.labels.standard import COMPONENT, INCOMPLETE, NOT_A_BUG, REASSIGN, REOPEN
from models.model import Knowledge
from models.progress import silent
from models.settings import ModelSettings
from models.skill import auc_skill
from models.training import Training
from tests.factories import day, issue


def label(target, bug, when):
    return target.label(bug, day(when))


def head_for(rows, final, filed=(), target=COMPONENT, delay=0):
    """Trains a head on answers that each became known `delay` examples after their own."""
    classes = tuple(sorted(set(final)))
    context = marks([filed], classes).T

    def learn(cases, answers, weights, count):
        return logistic(rows[cases], answers, weights, count)

    def known_before(case):
        return [(name,) if n + delay < case else () for n, name in enumerate(final[:case])]

    examples = Examples(
        rows, [(name,) for name in final], [filed] * len(final), known_before, lambda *_: context, learn
    )
    head, _ = train_head(target, examples, 0.75)
    return head, lambda new: head.chances(new, context)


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


def test_a_bug_that_was_moved_here_teaches_nothing_unless_all_were_moved_at_once():
    swept = [edited(issue(n, project="Old"), day(99), "admin", project="P") for n in range(30)]
    moved = edited(issue(40, project="Other"), day(41), "ann", project="P")
    knowledge = Knowledge(Archive([*swept, moved, issue(50)]), None)
    training = Training(knowledge, day(200), [], ModelSettings(), silent)
    assert [int(report.filed.id) for report in training.reports] == [*range(30), 50]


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
    rows = random.normal(size=(500, 50))
    head, predict = head_for(rows[:400], random.choice(["high", "medium", "low"], 400).tolist(), ("medium",))
    assert not head.skill.proven and (head.threshold is None or predict(rows[400:]).max() < head.threshold)


def test_a_class_that_fell_out_of_use_is_retired():
    final = ["Old", "Core"] * 50 + ["UI", "Core"] * 300
    assert head_for(np.random.default_rng(0).normal(size=(700, 3)), final)[0].retired == ("Old",)


def test_neither_the_filed_value_nor_the_routine_one_is_news():
    filed = np.array([[1, 0], [0, 1], [0, 0]], bool)
    assert is_news(filed, ("high", "medium"), "medium").tolist() == [[False, True], [True, False], [True, False]]


def test_a_head_follows_a_sudden_rise_in_a_rate():
    random = np.random.default_rng(0)
    truth = random.random(3000) < np.where(np.arange(3000) < 2700, 0.1, 0.6)
    _, predict = head_for(random.normal(size=(3000, 3)), np.where(truth, "high", "medium").tolist())
    assert predict(np.zeros((1, 3)))[0, 0] == pytest.approx(0.6, abs=0.12)


def test_a_head_earns_nothing_from_outcomes_that_were_not_yet_known():
    rows, final = np.tile(np.eye(2), (100, 1)), ["Core", "UI"] * 100
    prompt, late = (head_for(rows, final, delay=delay)[0] for delay in (0, 200))
    assert prompt.skill.proven and prompt.threshold
    assert not late.skill.proven and late.skill.score == pytest.approx(np.log(0.5))


def test_a_blank_that_a_person_has_filled_in_is_a_label_at_once():
    assert label(standard.PRIORITY, edited(issue(1), day(2), "ann", priority="High"), 3) == ("high",)


@pytest.mark.parametrize(
    ("resolution", "expected"),
    [
        ("FIXED", "no no"),
        ("Won't Fix", "no no"),
        ("WORKSFORME", "yes no"),
        ("Cannot Reproduce", "yes no"),
        ("INSUFFICIENT_DATA", "yes no"),
        ("Unanswered", "yes no"),
        ("INVALID", "no yes"),
        ("Not A Problem", "no yes"),
        ("Works as Designed", "no yes"),
        ("ANSWERED", "no yes"),
    ],
)
def test_a_resolution_tells_whether_a_report_was_incomplete_or_no_bug(resolution, expected):
    bug = issue(1, state="resolved", resolution=resolution, history=None)
    assert " ".join(label(INCOMPLETE, bug, 9) + label(NOT_A_BUG, bug, 9)) == expected


def test_asking_the_reporter_and_changing_the_type_are_labels_too():
    asked = issue(1, asked_reporter=day(2))
    assert [label(INCOMPLETE, asked, 3), label(INCOMPLETE, asked, 40)] == [(), ("yes",)]
    assert rewind(asked).asked_reporter is None and rewind(asked, day(1.5)).asked_reporter is None
    assert label(NOT_A_BUG, edited(issue(1, kind="Bug"), day(2), "ann", kind="Improvement"), 3) == ("yes",)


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
