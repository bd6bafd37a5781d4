"""What any fitted model of lists can do, so that `score` and `simulate` take either kind."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias

from numpy.random import Generator

from collegium.arrays import Floats, Ints
from collegium.inputs.items import Items
from collegium.inputs.lists import RankedLists
from collegium.mentions import mention
from collegium.report.files import PathLike
from collegium.report.result import FitResult


class Fit(FitResult):
    @property
    @abstractmethod
    def labels(self) -> Mapping[str, str]:
        """Each item's code and label, in the items' order."""

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def lengths(self) -> Sequence[int]:
        """How many fitted lists had 1, 2, ... choices."""

    @property
    def columns(self) -> Sequence[str]:
        """What it needs to know about each applicant."""
        return ()

    @abstractmethod
    def log_probability(self, data: RankedLists, workers: int | None) -> Floats:
        """Of each list, given its length."""

    @abstractmethod
    def draw(self, count: int, length: int | None, rng: Generator) -> Ints:
        """[list, rank] items, padded with -1. With no `length`, lengths vary as fitted."""

    @abstractmethod
    def withholding(self, smallest: int) -> Self:
        """It predicts the same, but shows and saves nothing that rests on fewer people."""

    @property
    def items(self) -> Items:
        remedy = f"Fit again with an {mention('items')} file that has every item."
        codes, labels = list(self.labels), list(self.labels.values())
        return Items("the fit", codes, self.names, remedy=remedy, known_labels=labels)


FitSource: TypeAlias = Fit | PathLike
