"""Tells release branches from work in progress, going by their names."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from connectors.errors import RepositoryError

OWN_REMOTES = {"origin", "upstream"}  # beside these, other remotes are people's forks
SHORTEST_SERIES = 3

_MARK = r"(?:releases?|rel|rb|branch(?:es)?|maint|maintenance|stable|support|series|cycle|lts|esr)"
_SEVERAL_PARTS = r"(?:\d{1,4}(?:[._-]\d{1,3})+(?:[._-]?[xy]){0,2}|\d{1,4}[._-]?x)"
_VERSION = rf"(?:[vr][._-]?)?(?:{_SEVERAL_PARTS}|\d{{1,4}})"
_WORK = r"(?:(?:bug|hot)?fix\w*|bugs?|issues?|feat\w*|pr|gh|patch|wip|try|test\w*|bump|up\w+|backport|revert|prep\w*)"
_PRODUCT = rf"(?!{_WORK}[\d._-])(?P<product>[a-z]+)[._-]?"

# Such as 8.5.x, v2, branch-3.4, release/2.x, REL_12_STABLE, v1.2-stable, releases/gcc-13, maint and stable/queens.
RELEASE = re.compile(
    rf"(?ix) (?![\d-]+$) [vr]?{_SEVERAL_PARTS}"  # 1234-2 is a second try at a bug
    rf"| v\d{{1,3}} | (?:releases?|maint|maintenance|stable|lts) | stable/[a-z]+"
    rf"| (?:{_MARK}[/._-]?)+ {_VERSION} (?:[/._-]{_MARK})*"
    rf"| (?:releases?|stable|maintenance)/[a-z]+[._-]? {_VERSION}"
    rf"| (?:{_PRODUCT})? {_VERSION} (?:[._-]{_MARK})+"
)
# `activemq-5.3` is a release of the product, but `python-3.12` is more likely someone's upgrade.
PRODUCT_AND_VERSION = re.compile(rf"(?i){_PRODUCT}{_SEVERAL_PARTS}")


def release_branches(names: Collection[str], product: str = "") -> set[str]:
    """Chooses the names of release branches.

    A word and a version count if the word is the `product`, or if a series of branches share it.
    """
    words = {name: match["product"].lower() for name in names if (match := PRODUCT_AND_VERSION.fullmatch(name))}
    series = Counter(words.values())
    of_product = {name for name, word in words.items() if word == product.lower() or series[word] >= SHORTEST_SERIES}
    return of_product | {name for name in names if RELEASE.fullmatch(name)}


def release_tips(listing: str, product: str = "") -> list[tuple[str, str]]:
    """Gives the name and commit of each release branch in a listing of references, whose lines are an id and a name.

    A branch that is both local and remote can appear twice, with different commits.
    """
    references = [line.split(maxsplit=1) for line in listing.split("\n") if line]
    remotes = {ref.split("/")[2] for _, ref in references if ref.startswith("refs/remotes/")}
    remotes = remotes & OWN_REMOTES or remotes - {"tags"}  # git-svn keeps tags among the remotes
    tips = {(_branch_name(ref, remotes), id) for id, ref in references}
    chosen = release_branches({name for name, _ in tips}, product)
    return sorted((name, id) for name, id in tips if name in chosen)


def together_or_each[T](branches: Iterable[T], work: Callable[[Sequence[T]], object]) -> dict[T, RepositoryError]:
    """Does the work for all branches at once, or else for each alone. It gives the errors of those that fail."""
    if not (every := list(branches)):
        return {}
    try:
        work(every)
    except RepositoryError as error:
        if len(every) == 1:
            return {every[0]: error}
        return {branch: failure for each in every for branch, failure in together_or_each([each], work).items()}
    return {}


def _branch_name(ref: str, remotes: Collection[str]) -> str:
    """Strips a reference down to its branch's name, which is empty for a branch of any other remote."""
    if ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    remote, slash, name = ref.removeprefix("refs/remotes/").partition("/")
    if not slash:  # git-svn names no remote
        return remote
    return name if remote in remotes else ""
