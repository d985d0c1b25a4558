"""Ranks the functions of the best files in two steps: within each file, and then across the files."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import log

import numpy as np
from scipy.special import softmax

from models.arrays import Array, best_first, scaled
from models.built_in import BUILT_IN
from models.localization.functions import signals
from models.localization.functions.outline import Function
from models.localization.ranking import Ranking
from models.softmax import fit_named, vector

FILES = 8  # whose functions are ranked
LISTED_FUNCTIONS = 5
L2_PENALTY = 20  # how firmly a project's weights are held to the built-in ones
LEAST_BELIEF = 1e-4  # for a file that another technique lists, and the learnt ranker does not

WITHIN = (*(f"{s.__name__}.{shape}" for s in signals.SIGNALS for shape in ("log", "share")), "is_constructor")
ACROSS = ("chance_in_file", "file_total", "file_belief", "is_test", "file_lines")


@dataclass(frozen=True)
class LocatedFunction:
    path: str
    name: str
    first_line: int
    last_line: int
    identity: int
    score: float
    file_belief: float

    @classmethod
    def of(cls, file: FileFunctions, found: Function, score: float) -> LocatedFunction:
        return cls(file.path, found.name, found.first_line, found.last_line, found.identity, score, file.belief)


@dataclass(frozen=True)
class FileFunctions:
    """These are one file's functions, with a row of the features `WITHIN` for each."""

    path: str
    functions: list[Function]
    features: Array
    belief: float  # in the file
    is_test: bool

    @property
    def about_file(self) -> list[float]:
        """The last of the features `ACROSS`."""
        lines = sum(function.lines for function in self.functions)
        return [log(max(self.belief, LEAST_BELIEF)), self.is_test, log(lines)]

    def marks(self, changed: Collection[tuple[str, int]]) -> Array:
        """Marks the functions that are among those changed, which are given by path and identity."""
        return np.array([(self.path, function.identity) in changed for function in self.functions])


@dataclass(frozen=True)
class Example:
    """An example is a fixed bug's best files, with the paths and identities of the functions that its fix changed."""

    files: list[FileFunctions]
    changed: set[tuple[str, int]]

    @property
    def marks(self) -> Array:
        return np.concatenate([np.zeros(0, bool), *(file.marks(self.changed) for file in self.files)])


@dataclass(frozen=True)
class FunctionRanker:
    """`within` chooses among the functions of a file that is to be changed, and `across` weighs that by the file."""

    within: dict[str, float] = field(default_factory=lambda: BUILT_IN["functions_within"])
    across: dict[str, float] = field(default_factory=lambda: BUILT_IN["functions_across"])

    def rank(self, files: Sequence[FileFunctions]) -> list[LocatedFunction]:
        chances, placed = self.chances(files), [(file, each) for file in files for each in file.functions]
        best: list[int] = best_first(chances, LISTED_FUNCTIONS).tolist()
        return [LocatedFunction.of(*placed[place], float(chances[place])) for place in best]

    def chances(self, files: Sequence[FileFunctions]) -> Array:
        """Gives a chance for each function of the files, in their order. The chances add up to 1."""
        return softmax(_across(files, self.within) @ vector(self.across, ACROSS)) if files else np.zeros(0)

    def fitted(self, examples: Sequence[Example], l2_penalty: float = L2_PENALTY) -> FunctionRanker:
        """Adjusts the weights, so that the functions which the fixes changed come first."""
        examples = [example for example in examples if example.marks.any()]
        features = [file.features for example in examples for file in example.files]
        marks = [file.marks(example.changed) for example in examples for file in example.files]
        positive = [name != "is_constructor" for name in WITHIN]
        within = fit_named(WITHIN, features, marks, self.within, l2_penalty, positive=positive)

        features, marks = [_across(each.files, within) for each in examples], [each.marks for each in examples]
        return FunctionRanker(within, fit_named(ACROSS, features, marks, self.across, l2_penalty))


def functions_of(ranking: Ranking) -> list[FileFunctions]:
    """Reads the functions of a ranking's first files, and computes their features."""
    code, found = ranking.search.code, []
    for row in ranking.rows[:FILES].tolist():
        if parsed := code.index.functions.parsed(code.paths.all[row], code.blobs[row]):
            match = signals.Match(ranking.search, row, parsed)
            features = np.column_stack([*_within(match)]).astype(np.float32)
            belief, is_test = float(ranking.beliefs[row]), bool(code.paths.is_test[row])
            found.append(FileFunctions(code.paths.all[row], parsed.functions, features, belief, is_test))
    return found


def _within(match: signals.Match) -> Iterator[Array]:
    for signal in signals.SIGNALS:
        values = signal(match)
        yield from (np.log1p(values), scaled(values))
    yield match.is_constructor


def _across(files: Sequence[FileFunctions], within: dict[str, float]) -> Array:
    """Gives a row of the features `ACROSS` for each function of the files."""
    blocks = []
    for file in files:
        scores = file.features @ vector(within, WITHIN)
        total = np.logaddexp.reduce(scores)
        blocks.append(np.column_stack([scores - total, np.tile([total, *file.about_file], (len(scores), 1))]))
    return np.vstack(blocks)
