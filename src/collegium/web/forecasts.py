"""The calculator's requests. Slow kinds queue apart, so that they never hold up a slider."""

from collections.abc import Awaitable, Callable
from typing import Any

from anyio import Semaphore, to_thread
from cachetools import LRUCache
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from collegium.web.calculator import Calculator, Question

MOST_QUESTION_BYTES = 64_000
MOST_WAITING = 500
MOST_DEGREES = 20

Answer = Callable[[Calculator, Question], dict[str, Any]]


class Forecasts:
    def __init__(self, calculator: Calculator) -> None:
        self.calculator = calculator
        self.fitted: LRUCache[str, Calculator] = LRUCache(MOST_DEGREES)
        answers = (Calculator.degree, Calculator.chances, Calculator.detail, Calculator.advice)
        # Questions are posted, because a proxy would log an address.
        self.routes = [
            Route(
                f"/api/{answer.__name__}",
                self._endpoint(answer),
                methods=["POST"],
                max_body_size=MOST_QUESTION_BYTES,
            )
            for answer in answers
        ]

    def _endpoint(self, answer: Answer) -> Callable[[Request], Awaitable[Response]]:
        turn = Semaphore(1)

        async def endpoint(request: Request) -> Response:
            question = Question.model_validate_json(await request.body())
            calculator = self.fitted.get(question.degree) if question.degree else self.calculator
            if calculator is None:
                raise HTTPException(404, "These papers are no longer here. Fit them again.")
            if turn.statistics().tasks_waiting >= MOST_WAITING:
                raise HTTPException(
                    503, "The site is busy. Try again shortly.", {"Retry-After": "5"}
                )
            async with turn:
                if await request.is_disconnected():  # the student has moved on
                    return Response(status_code=204)
                return JSONResponse(await to_thread.run_sync(answer, calculator, question))

        return endpoint
