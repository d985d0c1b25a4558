"""Who is suggested as a bug's owner, and when nobody is."""

from dataclasses import replace

import pytest

from connectors.issue import Comment, Person
from connectors.sandbox.state import edited
from models.archive import Archive
from models.model import MODEL, Knowledge, Model
from models.owners.accounts import owner_of, safe_name
from models.owners.model import OwnerModel
from models.owners.scene import Scene
from models.owners.signals import candidates
from models.owners.training import Case, train_owners
from models.settings import ModelSettings
from models.skill import CannotTrain
from tests.factories import Repo, day, issue, searcher

DEBUGGER, PRINTING = "Debugger hangs when stepping over await", "Printer tray ignores the paper size"
FIXED = {"state": "resolved", "resolution": "FIXED"}


def taken(number, summary, by, closed_by=None, **fields):
    """A bug that was filed on the day of its number, and was taken and fixed on that same day."""
    bug = edited(
        issue(number, summary, **{"reporter": f"user{number}"} | fields), day(number + 0.1), "lead", assignee=by
    )
    return edited(bug, day(number + 0.5), closed_by or by, **FIXED)


def team(count=40, debugger="ann", **fields):
    """Ann takes the debugger's bugs, and Bob those of printing."""
    work = [(DEBUGGER, debugger, "Debugger"), (PRINTING, "bob", "Printing")] * count
    return [taken(n, text, by, components=(part,), **fields) for n, (text, by, part) in enumerate(work[:count], 1)]


def new(summary=DEBUGGER, filed=41, **fields):
    return issue(999, summary, filed=filed, **{"reporter": "newcomer"} | fields)


def scene(history, bug):
    archive = Archive([*history, bug])
    return Knowledge(archive, None).scene(archive.report(bug))


def suggested(history, bug, **options):
    return OwnerModel().suggest(scene(history, bug), **options)


def accounts(history, bug, **options):
    return [owner.account for owner in suggested(history, bug, **options).owners]


def test_whoever_took_similar_bugs_comes_first_with_reasons_that_hold():
    assert accounts(team(), new(PRINTING)) == ["bob", "ann"]
    first, _ = suggested(team(), new(components=("Debugger",))).owners
    similar, recent = first.reasons
    assert (first.account, similar.text, similar.issue.key) == ("ann", "fixed {}", "39")
    assert recent.text.format(recent.subject) == "took 20 of the last 20 assigned issues in Debugger"


def test_an_assignee_is_not_said_to_have_fixed_what_someone_else_did():
    history = [*team(), taken(41, DEBUGGER, "ann", closed_by="bob")]
    assert suggested(history, new(filed=42)).owners[0].reasons[0].text == "took {}"


@pytest.mark.parametrize("history_is_known", [True, False])
def test_nothing_that_happened_after_the_filing_counts(history_is_known):
    pending = issue(41, DEBUGGER, filed=40.7, reporter="someone")
    later = edited(pending, day(42), "carol", assignee="carol", components=("Debugger",), **FIXED)
    later = replace(later, comments=(Comment("1", "bob", day(42), "Done"),))
    if not history_is_known:
        pending, later = replace(pending, history=None), replace(later, history=None, resolved_at=day(42))
    then = candidates(scene([*team(), pending], new()))
    now = candidates(scene([*team(), later, taken(43, DEBUGGER, "dave")], new()))
    assert now.accounts == then.accounts and now.features == pytest.approx(then.features)


def test_someone_who_has_left_is_not_listed_but_a_quiet_tracker_loses_nobody():
    since = [taken(number, PRINTING, "bob") for number in range(170, 175)]
    assert accounts([*team(), *since], new(filed=175)) == ["bob"]
    assert accounts(team(), new(filed=300))[0] == "ann"
    assert not suggested(team(), new(filed=500)).opening.wants_owner


@pytest.mark.parametrize("account", ["nobody@example.org", "debugger-team@example.org", "release-bot@example.org"])
def test_a_placeholder_or_a_program_is_not_listed(account):
    assert accounts(team(debugger=account), new()) == ["bob"]


def test_an_alias_that_is_given_bugs_and_never_acts_is_not_listed():
    assert accounts(team(debugger="debug@example.org", closed_by="bob"), new()) == ["bob"]


def test_an_export_without_comments_or_history_still_shows_who_is_active():
    exported = [replace(bug, history=None, resolved_at=bug.updated) for bug in team()]
    assert accounts(exported, new()) == ["ann", "bob"]


def test_someone_unavailable_is_left_out_and_their_chance_goes_to_nobody():
    history = team(people=(Person("ann", "Ann Lee [:ann]"),))
    _, bob = suggested(history, new()).owners
    for unavailable in ("ann", "ann lee"):
        assert suggested(history, new(), unavailable={unavailable}).owners == (bob,)


def test_no_owner_is_wanted_where_the_reporter_usually_takes_their_own_bugs():
    own = [taken(number, DEBUGGER, "carol", reporter="carol") for number in (41, 42, 43)]
    assert suggested([*team(), *own], new(filed=44)).opening.wants_owner
    assert not suggested([*team(), *own], new(filed=44, reporter="carol")).opening.wants_owner


def test_a_bug_with_the_default_assignee_wants_an_owner_and_one_with_a_chosen_person_does_not():
    def wants_owner(assignee, history):
        return suggested(history, new(assignee=assignee, components=("Debugger",))).opening.wants_owner

    passed_on = team(assignee="lead")
    assert [wants_owner(each, passed_on) for each in ("lead", "nobody@example.org", "bob", "eve")] == [1, 1, 0, 0]
    kept = team(debugger="lead", assignee="lead")
    assert not wants_owner("lead", kept)


def test_someone_is_not_named_only_for_being_busy():
    history = [taken(number, f"Fault {number}", "ann") for number in range(1, 41)]
    ownership = suggested(history, new())
    assert ownership.owners[0].account == "ann" and not ownership.leading()


def test_a_handful_of_bugs_is_too_few_to_name_anyone():
    assert not suggested(team(4), new(filed=5)).opening.wants_owner
    assert accounts([], new()) == []


@pytest.mark.parametrize(
    ("account", "display_name", "shown"),
    [
        ("ann@example.org", "Ann Lee [:ann] (away until May)", "Ann Lee"),
        ("ann@example.org", "Ann Lee <ann@example.org>", "Ann Lee"),
        ("ann@example.org", "@all Ann :ann", "Ann"),
        ("ann.lee@example.org", "ann.lee@example.org", "ann.lee"),
        ("ann", "[~admin]", "ann"),
        ("5b10ac8d82e05b22cc7d4ef5", "", ""),
        ("557058:f58131cb-b67d-43c7-b30d-6b58d40bd077", "", ""),
        ("JIRAUSER10100", "Zoë O'Neil", "Zoë O'Neil"),
    ],
)
def test_a_name_holds_no_address_and_no_mention(account, display_name, shown):
    assert safe_name(account, display_name) == shown


def test_the_owner_is_whoever_has_it_other_than_its_first_assignee():
    passed_on = edited(issue(assignee="lead"), day(2), "lead", assignee="ann")
    assert (owner_of(passed_on), owner_of(edited(passed_on, day(3), "ann", assignee="lead"))) == ("ann", "")
    assert [owner_of(issue(assignee="ann", history=None, **state)) for state in ({}, FIXED)] == ["", "ann"]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    """Ann's fixes come from her home address. She and an unknown author each look after one more file."""
    repo = Repo(tmp_path_factory.mktemp("owners") / "code")
    commits = [(n, f"Bug {n}: mend it", "Step.java", "ann@home.example") for n in (1, 3, 5)]
    commits += [(n, "Tidy up", "Font.java", "ann@home.example") for n in (30, 31)]
    commits += [(n, "Tidy up", "Sound.java", "rob@home.example") for n in (32, 33)]
    for number, message, path, author in commits:
        (repo.folder / path).write_text(f"// {number}")
        repo.git("add", "-A")
        repo.git("commit", "-qm", message, f"--author=A <{author}>", when=number + 0.3)
    return repo


def changers(repo, path, filed=41, **git_authors):
    """Gives those who are said to have changed the file most, for a bug that is like no other."""
    bug = new("Something unheard of", filed)
    found = searcher(repo, [*team(), bug])
    authors = Knowledge(found.archive, found, git_authors).scene(found.archive.report(bug)).authors
    owners = OwnerModel().suggest(Scene(found.archive.report(bug), found.archive, authors, {path: 1})).owners
    return [(n, owner.account) for n, owner in enumerate(owners) if any(each.path == path for each in owner.reasons)]


def test_linked_fixes_show_which_account_a_git_author_is(repo):
    assert changers(repo, "Font.java") == [(0, "ann")]
    assert changers(repo, "Sound.java") == []


def test_the_setting_adds_to_what_was_learnt_of_authors_and_corrects_it(repo):
    assert changers(repo, "Sound.java", **{"Rob@home.example": "Bob"}) == [(0, "bob")]
    assert changers(repo, "Font.java", **{"ann@home.example": "bob"}) == [(0, "bob")]
    assert changers(repo, "Font.java", **{"ann@home.example": ""}) == []


def test_someone_who_closes_everyones_fixes_is_not_taken_for_their_author(tmp_path):
    repo, history = Repo(tmp_path / "code"), team(8, closed_by="tester")
    for bug in history:
        author = f"--author=A <{bug.assignee}@home.example>"
        (repo.folder / "Step.java").write_text(bug.id)
        repo.git("add", "-A")
        repo.git("commit", "-qm", f"Bug {bug.id}: mend it", author, when=int(bug.id) + 0.3)
    found = searcher(repo, [*history, new()])
    commits = Knowledge(found.archive, found).scene(found.archive.reports[-1]).commits
    assert [found.archive.activity.names[number] for number in commits.who] == ["ann", "bob"] * 4


def cases(history):
    archive = Archive(history)
    return [Case.of(Knowledge(archive, None).scene(report)) for report in archive.reports]


def test_training_beats_the_busiest_person_and_earns_the_claim():
    model, skill = train_owners(cases(team(80)), OwnerModel(), 0.65)
    ownership = model.suggest(scene(team(80), new(filed=81)))
    assert skill.proven and skill.score == 1
    assert ownership.chance(ownership.leading()) >= model.claim.threshold


def test_no_claim_is_earned_where_bugs_go_round_many_people():
    history = [taken(number, DEBUGGER, f"dev{number * 5 % 12}") for number in range(1, 81)]
    ownership = train_owners(cases(history), OwnerModel(), 0.65)[0].suggest(scene(history, new(filed=81)))
    assert ownership.chance(ownership.leading()) < ownership.claim.threshold


def test_too_few_assigned_bugs_are_named_as_the_cause():
    with pytest.raises(CannotTrain, match="4 bugs were assigned"):
        train_owners(cases(team(4)), OwnerModel(), 0.65)


def test_a_model_file_without_owners_gets_the_built_in_ones():
    stored = MODEL.dump_json(Model.built_in(ModelSettings()), exclude={"owners"})
    assert MODEL.validate_json(stored).owners == OwnerModel()
