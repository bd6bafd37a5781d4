"""What every answer can do."""

from abc import abstractmethod

import pandas as pd

from collegium.report import formats
from collegium.report.blocks import Chart
from collegium.report.content import Content
from collegium.report.files import PathLike, check_output, write_whole
from collegium.words import Condition


class Result(Content):
    def save(self, path: PathLike) -> None:
        """Write .html, .csv, .xlsx, .json, .svg, .png or .pdf, by the extension."""
        target = check_output(path, self.sources, formats.WRITERS)
        write_whole(target, formats.WRITERS[target.suffix.lower()](self))

    def chart(self) -> Chart:
        """The main chart, in Altair. It is titled if it has conditions to state."""
        from collegium.report.charts import styled, titled

        chart = self.main_chart()
        return styled(titled(chart, self.title, self.conditions) if self.conditions else chart)

    def __repr__(self) -> str:
        from collegium.report import terminal

        return terminal.as_text(self)

    def _repr_html_(self) -> str:
        from collegium.report import pages

        return pages.fragment(self)


class TableResult(Result):
    """A result whose table is made at once."""

    _table: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return self._table.copy()


class FitResult(Result):
    """A result that can be saved, and from which others are made."""

    @property
    def handed_on(self) -> tuple[Condition, ...]:
        """Its conditions, as those of a result that is made from it."""
        return tuple(Condition(f"In the fit: {one}") for one in self.conditions)

    @abstractmethod
    def fit_bytes(self) -> bytes: ...

    def save_fit(self, path: PathLike) -> None:
        """Write the file that `load` reads, as does any function that takes a fit."""
        write_whole(check_output(path, self.sources), self.fit_bytes())
