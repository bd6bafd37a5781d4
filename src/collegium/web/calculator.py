"""One degree's calculator: what a student may ask, and the answers as the page shows them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field

from collegium import examples, grades, words
from collegium.errors import misused
from collegium.grades.api.degrees import open_degree, open_papers
from collegium.grades.model.classes import MOST_PAPERS
from collegium.grades.options import CorrelationOptions, ForecastOptions
from collegium.grades.read.papers import Papers, read_catalogue
from collegium.grades.read.scheme import Scheme
from collegium.grades.show import sections
from collegium.inputs.settings import Strict
from collegium.mentions import mention
from collegium.options import Names
from collegium.report.blocks import Block, DisplayTable
from collegium.report.content import records
from collegium.web.options import ServeOptions

Name = Annotated[str, Field(max_length=500)]


class Question(Strict):
    degree: Name | None = None  # one that was fitted in the workbench
    take: list[Name] = Field([], max_length=MOST_PAPERS)
    marks: dict[Name, float] = Field({}, max_length=MOST_PAPERS)
    percentile: float | None = None
    aim: Name | None = None


class Calculator:
    """`options` are those of `grades.forecast` that belong to the degree, not the student."""

    def __init__(self, papers: Papers, scheme: Scheme, take: Names = (), **options: Any) -> None:
        # Notes on the file are for whoever starts the site, and not for students.
        self.notes, self.papers = list(papers.notes), replace(papers, notes=())
        self.scheme, self.options = scheme, options
        self.start = grades.usual_papers(papers, scheme, take)
        shared = ForecastOptions(papers, scheme=scheme, **options)
        open_degree(*open_papers(shared), shared)
        if unmet := [
            why for why, met in grades.limits(papers, scheme, self.start).items() if not met
        ]:
            self.notes.append(
                f"No set of these papers was found that {scheme.name} allows. {' '.join(unmet)} "
                "Check the rules, and the papers' credits and years of study."
            )

    @classmethod
    def of(cls, options: ServeOptions) -> Self:
        if options.papers is not None and options.scheme is None:
            raise misused(
                "papers", f"needs {mention('scheme')}. `collegium grades rules` lists some."
            )
        scheme = grades.load_scheme(options.scheme or examples.path("degree.toml"))
        papers = read_catalogue(
            options.papers or examples.path("papers.csv"), options, scheme.marking
        )
        shared = {one.name: getattr(options, one.name) for one in CorrelationOptions.declared()}
        return cls(papers, scheme, options.take, **shared)

    def degree(self, _: Question) -> dict[str, Any]:
        frame, settings = self.papers.frame.assign(flag=self.papers.flags), self.scheme.settings
        columns = ["paper", "subject", "mean", "sd", "credits", "year", "flag"]
        return {
            "name": self.scheme.name,
            "note": settings.note,
            "papers": records(frame[columns]),
            "start": self.start,
            "scale": settings.scale,
            "classes": self.scheme.classes,
            "rules": self.scheme.in_words(),
            "explorer": sections.EXPLORER,
        }

    def chances(self, question: Question) -> dict[str, Any]:
        """All that follows the slider as it is dragged."""
        limits = grades.limits(self.papers, self.scheme, question.take)
        answer: dict[str, Any] = {"limits": list(limits.items())}
        if not question.take or not all(limits.values()):
            return answer
        forecast = self._forecast(question)
        label = (
            partial(words.percent, decimals=1) if len(forecast.sitting.open) else "{:.0%}".format
        )
        return answer | {
            "classes": forecast.classes,
            "labels": list(map(label, forecast.classes.values())),
            "headline": forecast.headline(),
            "assumptions": forecast.assumptions,
            "percentile": forecast.percentile,
            "notes": forecast.remarks,
        }

    def detail(self, question: Question) -> dict[str, Any]:
        forecast = self._forecast(question)
        needed: list[Block] = []
        if glance := forecast.glance():
            needed = [glance, sections.MARK_NEEDED]
        return {
            "curve": {
                "percentile": forecast.curve.index.tolist(),
                "classes": list(forecast.curve.to_dict("list").items()),
            },
            "needed": _plain(needed),
            "risks": _plain([sections.paper_risks(forecast.papers, self.scheme)]),
            "method": _plain(
                sections.method(forecast.is_exact, forecast.sitting, forecast.assumptions)
            ),
        }

    def advice(self, question: Question) -> dict[str, Any]:
        forecast = self._forecast(question)
        return {
            "swaps": _plain(
                sections.swaps(forecast.swaps, forecast.aim) if len(forecast.sitting.open) else []
            ),
            "swap_papers": forecast.swaps[["drop", "take"]].to_numpy().tolist(),
            "routes": _plain(sections.routes(forecast.routes)),
            "route_papers": forecast.routes["papers"].tolist(),
        }

    def _forecast(self, question: Question) -> grades.Forecast:
        return grades.forecast(
            self.papers,
            scheme=self.scheme,
            take=question.take,
            mark=question.marks,
            percentile=question.percentile,
            target=question.aim,
            **self.options,
        )


def _plain(blocks: Sequence[Block]) -> list[object]:
    return [
        {"headings": block.headings, "numeric": block.numeric, "rows": block.rows()}
        if isinstance(block, DisplayTable)
        else block
        for block in blocks
    ]
