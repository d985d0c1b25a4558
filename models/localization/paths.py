"""Derives names, folders and search terms from the files' paths alone."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from connectors.git.sources import Role, is_test, main_files, role_of
from models.arrays import Array
from models.localization.bags import Vocabulary
from models.text.tokens import pairs, terms, terms_of

ROLES = list(Role)


class _Parsed(NamedTuple):
    name: str
    folder: str
    is_test: bool
    role: int
    name_terms: Array
    folder_terms: Array
    name_pairs: Array
    name_term: int


def bare_name(path: str) -> str:
    """Reduces a path to a comparable name: `src/step_handler.py` and `StepHandler.cs` are both `stephandler`."""
    return path.replace("\\", "/").rpartition("/")[2].partition(".")[0].replace("_", "").replace("-", "").lower()


class Paths:
    def __init__(self, paths: list[str], vocabulary: Vocabulary, previous: Paths | None = None) -> None:
        self.all, self._vocabulary = paths, vocabulary
        self.row = {path: row for row, path in enumerate(paths)}
        known = dict(zip(previous.all, previous._parsed, strict=True)) if previous else {}
        self._parsed: list[_Parsed] = [known.get(path) or self._parse(path) for path in paths]
        self.names = [parsed.name for parsed in self._parsed]

    def __len__(self) -> int:
        return len(self.all)

    def main_among(self, edited: Iterable[str]) -> set[str]:
        """Chooses the main files of a fix that edited those paths. A file that is not here yet does not count."""
        return main_files({path for path in edited if path in self.row})

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            rows[name].append(row)
        return dict(rows)

    @cached_property
    def is_test(self) -> Array:
        return np.array([parsed.is_test for parsed in self._parsed], float)

    @cached_property
    def roles(self) -> Array:
        """This gives each file the place of its role in `ROLES`."""
        return np.array([parsed.role for parsed in self._parsed], np.int32)

    @cached_property
    def is_code(self) -> Array:
        return self.roles == ROLES.index(Role.CODE)

    @cached_property
    def folders(self) -> Array:
        """This numbers the folders, and gives each file the number of its own."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(parsed.folder, len(numbers)) for parsed in self._parsed], np.int32)

    @cached_property
    def name_columns(self) -> Array:
        """This gives each file the column of its name, which is the term by which other files refer to it."""
        return np.array([parsed.name_term for parsed in self._parsed], np.int32)

    @cached_property
    def name_terms(self) -> csr_array:
        return self._matrix([parsed.name_terms for parsed in self._parsed])

    @cached_property
    def name_pairs(self) -> csr_array:
        return self._matrix([parsed.name_pairs for parsed in self._parsed])

    @cached_property
    def folder_terms(self) -> csr_array:
        return self._matrix([parsed.folder_terms for parsed in self._parsed])

    def _matrix(self, rows: list[Array]) -> csr_array:
        """Builds a matrix of files by terms, in which each term is weighted by its rarity among the paths."""
        columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=np.int32)
        rarity = np.log1p(len(rows) / np.bincount(columns)[columns])
        return csr_array((rarity, columns, starts), (len(rows), len(self._vocabulary)))

    def _parse(self, path: str) -> _Parsed:
        folder, _, file = path.rpartition("/")
        stem = file.rpartition(".")[0] or file
        whole = terms_of(stem.partition(".")[0].replace("-", "_"))[-1:] or ("\0",)
        parts = [term for term in terms(stem) if term not in whole] or whole
        name, place, phrases = (
            self._vocabulary.add(sorted(set(found))) for found in (parts, terms(folder), pairs(stem))
        )
        role, name_term = ROLES.index(role_of(path)), int(self._vocabulary.add(whole)[0])
        return _Parsed(bare_name(path), folder, is_test(path), role, name, place, phrases, name_term)
