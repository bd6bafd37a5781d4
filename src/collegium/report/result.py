"""What every answer can do."""

import pandas as pd

from collegium.report import formats
from collegium.report.blocks import Chart
from collegium.report.content import Content
from collegium.report.files import PathLike, check_output, write_whole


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
