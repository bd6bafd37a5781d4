"""The result of clustering: what to read, save, and reuse on other lists."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from collegium import words
from collegium.preferences import fit, wording
from collegium.preferences.assignments import Assignments
from collegium.preferences.summary import Cluster, Family, Group, Summary
from collegium.report.blocks import Chart, Grid, Section
from collegium.report.files import check_output, write_whole
from collegium.report.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Result):
    """`table` has a row for each family. A saved fit holds no lists, so no `assignments`."""

    summary: Summary
    mixture: fit.Mixture
    assignments: Assignments | None = None

    @property
    def families(self) -> list[Family]:
        return self.summary.families

    @property
    def clusters(self) -> list[Cluster]:
        return self.summary.clusters

    @property
    def title(self) -> str:
        return f"Families of preference in {words.count(self.summary.lists, 'ranked list')}"

    @property
    def findings(self) -> Sequence[str]:
        return wording.findings(self.summary)

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {"family": family.family, "name": family.name, **self._common(family)}
            for family in self.families
        ]
        table = pd.DataFrame(rows)
        for profile in self.summary.described:
            columns = {"mean": profile.mean, "sd": profile.sd}
            columns |= {f"= {value}": share for value, share in (profile.shares or {}).items()}
            for name, values in columns.items():
                if values is not None:
                    table[f"{profile.column} {name}"] = pd.Series(values[:-1], dtype=float)
        return table

    @property
    def cluster_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"cluster": one.cluster, "family": one.family, "kind": one.kind, **self._common(one)}
            for one in self.clusters
        )

    def glance(self) -> Grid:
        columns = ["family", "name", "size", "share", "stability"]
        return Grid(self.table[columns], {"share": ".1%", "stability": ".2f"})

    def chart(self) -> Chart:
        from collegium.preferences import charts

        return charts.families(self.families)

    def sections(self) -> Sequence[Section]:
        from collegium.preferences import sections

        return sections.of_clustering(self.summary)

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"Families": self.table, "Clusters": self.cluster_table}

    def fields(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(self.summary, default=vars)))

    def save_fit(self, path: str | PathLike[str]) -> None:
        """Write the fit that `load`, `score`, `assign` and `simulate` read."""
        write_whole(check_output(path, self.sources), self.fit_bytes())

    def fit_bytes(self) -> bytes:
        return fit.encode(self.summary, self.mixture, self.notes)

    def _common(self, group: Group) -> dict[str, Any]:
        return {
            "size": group.size,
            "share": group.size / self.summary.lists,
            "stability": group.stability,
            "centre": wording.centre(self.summary, group, group.core),
        }


def load(path: str | PathLike[str]) -> Clustering:
    """Open a fit written by `--save` or `Clustering.save_fit`."""
    file = Path(path).expanduser()
    summary, mixture, notes = fit.decode(file)
    return Clustering(summary, mixture, notes=notes, sources=(file.resolve(),))
