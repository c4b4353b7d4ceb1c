"""The one map from errors to responses: RFC 9457 problem documents that never carry an exception's own text."""

import asyncio
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from support_crew import errors
from support_crew.tickets import MAX_MESSAGE_CHARS

MAX_BODY_BYTES = 128 * 1024
"""Room for the longest message with every character escaped."""
MEDIA_TYPE = "application/problem+json"

STATUSES: dict[type[Exception], int] = {
    errors.InvalidError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.RateLimitedError: 429,
    errors.UnavailableError: 503,
}
EXTRA_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    unanswered: list[int] | None = None
    """The questions that the same request with `?dismiss=true` would dismiss."""


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A problem", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def problem(status: int, detail: str, unanswered: list[int] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, unanswered=unanswered)
    return JSONResponse(body.model_dump(exclude_none=True), status, EXTRA_HEADERS.get(status), MEDIA_TYPE)


def install(app: FastAPI) -> None:
    for kind in STATUSES:
        app.add_exception_handler(kind, _known)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _routing)
    app.add_middleware(Boundary)


def _known(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, errors.UnavailableError):
        request.app.state.services.telemetry.error("a dependency did not answer", error.__cause__ or error)
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    return problem(status, str(error), error.questions if isinstance(error, errors.UnansweredError) else None)


def _invalid(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    return problem(400, " ".join(map(_cause, error.errors())))


def _cause(item: dict[str, Any]) -> str:
    if item["type"] == "json_invalid":
        return f"The body is not valid JSON: {item['ctx']['error']} at character {item['loc'][-1]}."
    if item["loc"] == ("body",) and item["type"] == "value_error":
        return f"{item['msg'].removeprefix('Value error, ')}."
    if item["loc"] == ("body",):
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return f"{'.'.join(map(str, item['loc'][1:]))}: {item['msg'].removeprefix('Value error, ')}."


def _routing(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, HTTPException)
    return problem(error.status_code, error.detail)


class Boundary:
    """Bounds what comes in, keeps every answer out of caches, and hides unexpected errors."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared, received, started = int(Headers(scope=scope).get("content-length", 0)), 0, False

        async def bounded_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > MAX_BODY_BYTES:
                limits = f"{MAX_BODY_BYTES:,} bytes. A message holds at most {MAX_MESSAGE_CHARS:,} characters."
                raise HTTPException(413, f"The body is larger than {limits}")
            return message

        async def uncached_send(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        try:
            await self._app(scope, bounded_receive, uncached_send)
        except Exception as error:
            await asyncio.to_thread(scope["app"].state.services.telemetry.error, "request failed", error)
            if not started:
                await problem(500, "Something went wrong on our side.")(scope, receive, uncached_send)
