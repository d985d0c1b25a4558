from models.archive import Archive
from models.duplicates.groups import duplicate_groups
from models.duplicates.model import DuplicateModel, train_duplicates
from models.duplicates.neighbours import find_neighbours
from tests.factories import issue

DUMP = " ".join(f"package{letter}{other} installed" for letter in "abcdefgh" for other in "abcdefgh")


def found(*issues):
    archive = Archive(issues)
    return DuplicateModel.built_in().find(find_neighbours(archive.reports[-1], archive, None))


def test_a_near_verbatim_report_is_flagged_with_nothing_learnt():
    text = "Saving a project with spaces in its path truncates the manifest"
    first, _ = found(
        issue(1, "Manifest truncated", text),
        issue(2, "Slow project load"),
        issue(3, "Truncated manifest", text + " again"),
    )
    assert (first.issue.key, first.likely) == ("1", True)


def test_a_shared_version_dump_or_a_bare_summary_is_not_enough():
    assert not found(issue(1, "Toolbar vanishes", DUMP), issue(2, "Compiler rejects lambdas", DUMP))[0].likely
    assert not found(issue(1, "It crashes"), issue(2, "It crashes"))[0].likely


def test_duplicates_of_duplicates_are_one_group():
    groups = duplicate_groups([issue(1), issue(2, duplicate_of=("1",)), issue(3, duplicate_of=("2",)), issue(4)])
    assert groups == {key: {"1", "2", "3"} for key in "123"}


def test_a_project_learns_what_marks_its_own_duplicates():
    issues = []
    for number in range(1, 401):  # here only a shared reporter and version mark one; the words say nothing
        twin = number % 4 == 0
        owner = str(number - 11 * twin)
        issues.append(issue(number, "Broken", reporter=owner, versions=(owner,), duplicate_of=(owner,) * twin))
    archive = Archive(issues)
    cases = [find_neighbours(report, archive, None) for report in archive.reports[100:]]
    model, skill = train_duplicates(cases, duplicate_groups(issues), "", 0.75)
    assert skill.proven and model.threshold
    assert [each.issue.key for each in model.find(cases[-1]) if each.likely] == ["389"]
