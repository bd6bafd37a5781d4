"""The workbench's requests. An upload lives only as long as the job that reads it."""

import mimetypes
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePath, PureWindowsPath
from typing import Any

import pandas as pd
from anyio import to_thread
from pydantic import Field, TypeAdapter
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from collegium import examples, grades, words
from collegium.errors import InputError
from collegium.grades.model.abilities import Correlations
from collegium.grades.model.classes import MOST_CORRELATION
from collegium.inputs.files import File
from collegium.inputs.settings import Strict
from collegium.mentions import spelled
from collegium.report.formats import WRITERS
from collegium.web.analyses import ANALYSES
from collegium.web.calculator import Calculator
from collegium.web.forecasts import MOST_QUESTION_BYTES, Forecasts
from collegium.web.forms import Values, as_labels
from collegium.web.jobs import Job, Report

MOST_UPLOAD_BYTES = 100_000_000
MOST_RUNNING, MOST_KEPT = 2, 10
DOWNLOADS = ["report.html", "table.csv", "result.json", "tables.xlsx", "chart.png", "chart.svg"]
# The report runs its own scripts, but apart from the site.
REPORT_POLICY = {"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'self'"}


class Correlation(Strict):
    correlation: float | None = Field(None, ge=0, le=MOST_CORRELATION)
    share: float | None = None  # of the best class, in percent


class Workbench:
    def __init__(self, forecasts: Forecasts) -> None:
        self.forecasts = forecasts
        self.jobs: dict[str, Job] = {}
        self.places = {_preview: list[Job](), _run: list[Job]()}
        upload = partial(Route, methods=["POST"], max_body_size=MOST_UPLOAD_BYTES + 1_000_000)
        self.routes = [
            Route("/examples/{name}", lambda r: FileResponse(examples.path(r.path_params["name"]))),
            upload("/api/preview/{analysis}", self.preview),
            upload("/api/run/{analysis}", self.run),
            Route("/api/jobs/{job}", self.status, methods=["GET", "DELETE"]),
            upload("/api/jobs/{job}/degree", self.degree, max_body_size=MOST_QUESTION_BYTES),
            Route("/api/jobs/{job}/{file}", self.download),
        ]

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        Job(_warm_up)
        yield
        for running in self.places.values():
            for job in running:
                job.cancel()

    async def preview(self, request: Request) -> Response:
        job = await self._start(request, _preview)
        while not await to_thread.run_sync(job.ended.wait, 0.1):
            if await request.is_disconnected():
                job.cancel()
        return JSONResponse(job.state, 400 if "error" in job.state else 200)

    async def run(self, request: Request) -> Response:
        key = secrets.token_urlsafe(16)
        self.jobs[key] = await self._start(request, _run)
        for old in list(self.jobs)[:-MOST_KEPT]:
            if self.jobs[old].ended.is_set():
                del self.jobs[old]
        return JSONResponse({"job": key}, 202)

    async def status(self, request: Request) -> Response:
        job = self._find(request)
        if request.method == "DELETE":
            job.cancel()
            del self.jobs[request.path_params["job"]]
            await to_thread.run_sync(job.ended.wait)
            return JSONResponse({})
        ended, state = job.ended.is_set(), job.state
        files = [name for name, value in state.items() if isinstance(value, bytes)]
        shown = {name: value for name, value in state.items() if name not in (*files, "kept")}
        return JSONResponse(shown | {"files": files, "ended": ended, "papers": "kept" in state})

    async def download(self, request: Request) -> Response:
        name = request.path_params["file"]
        if not isinstance(data := self._find(request).state.get(name), bytes):
            raise HTTPException(404, "This result has no such file.")
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return Response(data, headers=REPORT_POLICY, media_type=kind)

    async def degree(self, request: Request) -> Response:
        """Open fitted papers in the calculator."""
        asked = Correlation.model_validate_json(await request.body())
        if "kept" not in (state := self._find(request).state):
            raise HTTPException(404, "This result has no papers.")
        calculator = await to_thread.run_sync(_calculator, asked, *state["kept"])
        if calculator is None:
            return JSONResponse({})
        self.forecasts.fitted[key := secrets.token_urlsafe(9)] = calculator
        stated = calculator.options.get("correlation", calculator.scheme.settings.correlation)
        return JSONResponse({"degree": key, "correlation": stated, "notes": calculator.notes})

    def _find(self, request: Request) -> Job:
        if (job := self.jobs.get(request.path_params["job"])) is None:
            raise HTTPException(404, "This result is no longer here. Run it again.")
        return job

    async def _start(self, request: Request, work: Any) -> Job:
        if (name := request.path_params["analysis"]) not in ANALYSES:
            raise HTTPException(404)
        async with request.form(max_files=4, max_fields=1) as form:
            parts = {name: part for name, part in form.items() if isinstance(part, UploadFile)}
            files = {field: File(_name(part), await part.read()) for field, part in parts.items()}
            given = TypeAdapter(dict[str, object]).validate_json(str(form.get("options", "{}")))
        if "source" not in files:
            raise InputError("Choose a file first.")
        source, options = files.pop("source"), ANALYSES[name].check(given, files)
        if await request.is_disconnected():  # nobody could cancel this job
            raise ClientDisconnect
        running = self.places[work]
        running[:] = [job for job in running if not (job.cancelled or job.ended.is_set())]
        # A job that is only writing its last downloads looks finished to its user.
        if sum(DOWNLOADS[0] not in job.state for job in running) >= MOST_RUNNING:
            raise HTTPException(429, "Two jobs are already running. Wait for one, or cancel it.")
        running.append(Job(partial(_in_labels, work, name, source, options)))
        return running[-1]


def _name(upload: UploadFile) -> str:
    return words.shorten(PureWindowsPath(upload.filename or "").name, 255) or "the upload"


def _warm_up(report: Report) -> None:
    """Starting any job starts the fork server."""


def _in_labels(work: Any, name: str, source: File, options: Values, report: Report) -> None:
    with spelled(as_labels(ANALYSES[name].fields.values())):
        work(name, source, dict(options), report)


def _preview(name: str, source: File, options: Values, report: Report) -> None:
    report(ANALYSES[name].preview(source, options))


def _run(name: str, source: File, options: Values, report: Report) -> None:
    def progress(task: str, done: int, total: int) -> None:
        report({"task": task, "done": done, "total": total})

    progress("Reading", 0, 0)
    result, command, extras, kept = ANALYSES[name].run(source, options, progress)
    progress("Writing the report", 0, 0)
    report({"command": command, "title": result.title} | ({"kept": kept} if kept else {}))
    for file in (DOWNLOADS[0], *extras, *DOWNLOADS[1:]):
        report({file: extras[file]() if file in extras else WRITERS[PurePath(file).suffix](result)})


def _calculator(
    asked: Correlation, table: pd.DataFrame, scheme: grades.Scheme, fitted: Correlations
) -> Calculator | None:
    """None if nothing gives the correlation. The fitted one within subjects always stays."""
    papers = replace(grades.read_papers(table), source="The fit", notes=())
    correlation = asked.correlation
    if correlation is None and asked.share is not None:
        if (trial := Calculator(papers, scheme, correlation=0.0)).notes:
            raise InputError(" ".join(trial.notes))
        correlation = grades.calibrate(
            papers,
            scheme=scheme,
            take=trial.start,
            rate=f"{asked.share:f}%",
            subject_correlation=fitted.for_forecast().get("subject_correlation"),
        ).correlation
    if correlation is not None:
        fitted = fitted._replace(correlation=correlation, correlation_error=None)
    if fitted.correlation is not None:
        return Calculator(papers, scheme, (), **fitted.for_forecast())
    return None if scheme.settings.correlation is None else Calculator(papers, scheme)
