from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from connectors.issue import Attachment, Change, Comment, rewind
from connectors.sandbox.state import edited
from tests.factories import day, issue

EDITS = st.fixed_dictionaries(
    {},
    optional={
        "summary": st.sampled_from(["one", "two"]),
        "priority": st.sampled_from(["", "High", "Low"]),
        "components": st.sets(st.sampled_from("ABC")).map(sorted).map(tuple),
        "keywords": st.sets(st.sampled_from("xyz")).map(sorted).map(tuple),
        "state": st.sampled_from(["open", "resolved"]),
    },
)


@given(st.lists(EDITS.filter(bool), max_size=8))
def test_rewinding_restores_every_state_that_the_issue_was_in(edits):
    states = [issue(1, filed=0, components=("A",))]
    for number, fields in enumerate(edits, 1):
        states.append(edited(states[-1], day(number), "someone", **fields))
    assert rewind(states[-1]) == states[0]
    for number, state in enumerate(states):
        assert replace(rewind(states[-1], day(number)), updated=state.updated) == state


def test_an_edit_in_the_second_of_filing_is_not_part_of_the_filing():
    changed = edited(issue(1, priority="Low"), day(1), "automation", priority="High")
    assert (rewind(changed).priority, rewind(changed, day(1)).priority) == ("Low", "High")


def test_later_comments_and_attachments_are_not_there_yet():
    files = Attachment("with.log", "text/plain", day(1)), Attachment("later.png", "image/png", day(3))
    filed = rewind(issue(1, comments=(Comment("5", "a", day(2), "more"),), attachments=files))
    assert (filed.comments, filed.attachments) == ((), files[:1])


def test_without_history_final_values_are_labels_but_not_features():
    final = issue(
        1, history=None, priority="High", components=("UI",), state="resolved", resolution="Fixed", resolved_at=day(9)
    )
    assert (rewind(final).priority, rewind(final).components, rewind(final).state) == ("", (), "open")
    assert (rewind(final, day(5)).priority, rewind(final, day(5)).resolution) == ("High", "")
    assert rewind(final, day(10)).is_fixed


def test_the_type_as_filed_comes_from_the_history_and_is_blank_without_one():
    retyped = edited(issue(1, kind="Bug"), day(2), "triager", kind="Improvement")
    exported = replace(retyped, history=None)
    assert (rewind(retyped).kind, rewind(exported).kind) == ("Bug", "")
    assert rewind(exported, day(3)).kind == "Improvement"  # a later moment still has its label


def test_a_component_renamed_since_the_move_is_still_undone():
    moved = issue(1, components=("New name",), history=(Change(day(2), "a", "components", "General", "Old name"),))
    assert rewind(moved).components == ("General",)
