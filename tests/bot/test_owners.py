"""The owner's line: its words, whom it leaves out, the rule that assigns, and how it is judged."""

from dataclasses import replace
from datetime import timedelta

import pytest

from bot.learning.promotion import promote
from bot.learning.setup import start_training
from bot.store.suggestions import Suggestion
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.scorecard import judged, outcome
from bot.triage import triage_all
from bot.web.queue import Queue
from bot.web.rendering import render
from connectors.issue import Person
from connectors.sandbox.state import edited
from models.archive import filing_order
from models.evaluation.figures import Figure
from models.evaluation.scorer import Scorer
from models.model import Model
from models.owners.model import OwnerModel
from models.progress import silent
from models.settings import ModelSettings
from tests.factories import day, issue

ANN, BOB = Person("ann@example.org", "Ann Lee [:ann]"), Person("bob@example.org", "Bob Roy")
RESOLVED = {"state": "resolved", "resolution": "FIXED"}
ASSIGN = [{"on": "owner", "above": 0.6}]


def configure(bot, **settings):
    bot.configure(tracker={"user": bot.sandbox.account} if bot.sandbox.dialect == "bugzilla" else {}, **settings)


def staffed(bot, people=(ANN,), **settings):
    """Has those people take the sample's bugs in turn, and syncs. The built-in model serves."""
    sandbox = bot.sandbox
    sandbox.default_assignee = "nobody@example.org" if sandbox.dialect == "bugzilla" else ""
    for number, bug in enumerate(list(sandbox.issues.values())):
        person = people[number % len(people)]
        bug = replace(bug, assignee=sandbox.default_assignee, people=(person,))
        sandbox.add(edited(bug, bug.updated + timedelta(hours=1), person.account, assignee=person.account))
    configure(bot, **settings)
    bot("sync")
    return bot


def posted(bot, bug):
    bot("poll")
    return "".join(bot.sandbox.bot_comments(bug.id))


def test_the_owner_is_named_by_display_name_and_assigned_only_by_a_rule(install, dialect):
    bot = staffed(install(dialect, bugs=24))
    bug = bot.sample.file_detailed()
    text = posted(bot, bug)
    assert "Possible owner: Ann Lee (" in text and "@" not in text and "nothing was changed" in text
    assert bot.sandbox.issues[bug.id].assignee == bug.assignee

    configure(bot, apply=ASSIGN)
    bug = bot.sample.file_detailed()
    text = posted(bot, bug)
    assert "Changed by this bot: set assignee to Ann Lee" in text and "@" not in text
    assert bot.sandbox.issues[bug.id].assignee == ANN.account


def test_json_lists_the_owners_and_a_file_is_named_only_where_files_may_be(install):
    authors = {"sample@example.org": ANN.account}
    bot = staffed(install(bugs=60), git_authors=authors)
    bug = bot.sample.file_detailed()
    record = bot.suggest(bug)
    assert record["said"]["owners"] == [each["account"] for each in record["owners"]] == [ANN.account]
    assert "Controller.java" not in record["comment"]
    bot.configure(git_authors=authors, show_files=True)
    assert "changed BreakpointController.java most in the last year" in bot.suggest(bug)["comment"]

    bot.configure(git_authors=authors, never_name=["Ann@Example.org"])
    record = bot.suggest(bug)
    assert record["owners"] == record["said"]["owners"] == [] and "Ann" not in (record["comment"] or "")


def test_the_tracker_has_the_last_word_on_a_name_and_on_who_can_take_the_bug(install):
    bot = staffed(install(bugs=24))
    bot.sandbox.people[ANN.account] = replace(ANN, name="Ann Park")
    assert "Possible owner: Ann Park" in posted(bot, bot.sample.file_detailed())
    bot.sandbox.people[ANN.account] = replace(ANN, active=False)
    assert "owner" not in posted(bot, bot.sample.file_detailed())


def test_a_bug_that_someone_was_chosen_for_gets_no_owner(install):
    bot = staffed(install(bugs=24), apply=ASSIGN)
    filed_to_bob = bot.sandbox.add(replace(bot.sample.file_detailed(), assignee=BOB.account))
    given_to_bob = bot.sandbox.edit(bot.sample.file_detailed().id, assignee=BOB.account)
    for bug in (filed_to_bob, given_to_bob):
        assert "owner" not in posted(bot, bug) and bot.sandbox.issues[bug.id].assignee == BOB.account


def test_a_rule_leaves_a_bug_with_the_team_that_its_reporter_chose(install):
    bot = staffed(install(bugs=24), apply=ASSIGN)
    bug = bot.sandbox.add(replace(bot.sample.file_detailed(), assignee="editor-team@example.org"))
    assert "Possible owner" in posted(bot, bug) and bot.sandbox.issues[bug.id].assignee == "editor-team@example.org"


def test_owners_are_trained_without_the_code_and_are_promoted_and_scored(install):
    memory = staffed(install(bugs=40), (ANN, BOB)).project().memory
    bugs = sorted(memory.store.issues.all(), key=filing_order)
    training = start_training(memory, "", bugs[28].created, silent, with_code=False)
    training.learn_owners()
    promotion = promote(training, Model.built_in(memory.config), {}, keep_code="a repository cannot be read")
    assert promotion.parts["owners"].examples == 28 and promotion.model.owners == training.model.owners != OwnerModel()

    scorer = Scorer(memory.knowledge(), training)
    for triage in triage_all(memory, bugs[28:], promotion.model, with_code=False):
        scorer.add_owners(triage)
    assert scorer.tally.figures()["owner_top3"] == Figure(1, 12, trivial=1)


def test_the_page_lists_owners_with_their_names_as_text(install):
    bot = staffed(install(bugs=24), (replace(ANN, name='Ann "&amp;" Lee'),))
    bug = bot.sample.file_detailed()
    bot("sync")
    page = render("issue.html", project="app", link="", case=Queue(bot.project()).case(bug.key))
    table = page.partition('id="owners"')[2].partition("</table>")[0]
    assert "Ann &#34;&amp;amp;&#34; Lee" in table and "assigned issues" in table


def test_a_rule_goes_by_the_chance_of_the_one_person_that_it_would_assign(install):
    bot = install()
    for days in range(40, 0, -1):  # the same bug again and again, which Ann and Bob take in turn
        bug, filed = bot.sample.file_detailed(), bot.sandbox.now() - timedelta(days=days)
        bot.sandbox.add(replace(bug, created=filed, updated=filed, reporter=f"user{days}", **RESOLVED))
    staffed(bot, (ANN, BOB), apply=[{"on": "owner", "above": 0.65}])
    text = posted(bot, bot.sample.file_detailed())
    assert "Ann Lee" in text and "Bob Roy" in text and "nothing was changed" in text


def test_a_withheld_bug_is_no_reason(install):
    bot = staffed(install(bugs=24))
    original = bot.sandbox.issues["1"]
    bug = bot.sandbox.file(original.summary, original.description, components=original.components)
    assert "(took bug 1," in bot.suggest(bug)["comment"]
    bot.sandbox.hidden.add("1")
    text = posted(bot, bug)
    assert "Possible owner" in text and "bug 1," not in text


@pytest.mark.parametrize(
    ("changes", "applied", "expected"),
    [
        ({"assignee": "bob"}, False, "followed"),
        ({"assignee": "carol"}, False, "overruled"),
        ({"assignee": "reporter"}, False, "overruled"),
        (RESOLVED, False, "undecided"),
        (RESOLVED, True, "followed"),
        ({"assignee": "carol"}, True, "overruled"),
    ],
)
def test_the_claim_is_judged_by_who_took_the_bug(changes, applied, expected):
    bug = edited(issue(reporter="reporter", assignee="lead"), day(2), "lead", **changes)
    suggestion = Suggestion(bug.id, "owner", ("ann", "bob"), day(1).timestamp(), True, applied)
    verdict = judged(suggestion, bug, Hindsight(ModelSettings(), lambda: [bug]))
    assert outcome(verdict, day(400).timestamp()).name.lower() == expected
