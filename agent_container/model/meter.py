"""The meter stands between Strands and boto3, the one place that sees every attempt at a model call."""

import secrets
import time
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar
from typing import Any

import urllib3.exceptions
from botocore.eventstream import ParserError
from botocore.exceptions import ClientError, ConnectionError, HTTPClientError, NoCredentialsError

from agent_container.model.prompt_bound import hourly_bound
from agent_container.recorder import OutOfTimeError, Recorder
from support_crew.aws.deployment import PricedModel
from support_crew.cost import Call, Cost, Usage
from support_crew.errors import InternalError
from support_crew.tickets.steps import Step

ATTEMPTS = 4
ATTEMPTS_IF_THROTTLED = 6
"""A throttle costs nothing and quotas are counted by the minute, so it is worth about fifteen seconds."""
MAX_CALLS = 43
"""In one turn, retries included. The turn's row holds each of them."""

CURRENT: ContextVar[tuple[Recorder, Step]] = ContextVar("the turn and agent that a model call belongs to")

Response = dict[str, Any]


class OverBudgetError(InternalError):
    """The call's worst case would pass what the turn reserved."""


class TooManyCallsError(InternalError):
    """The turn has made all the model calls that it may."""


class StreamCutError(InternalError):
    """The stream ended before its last frame. Strands would take the text so far for a whole answer."""


class MeteredClient:
    """Takes the place of a BedrockModel's client."""

    def __init__(self, client: Any, model: PricedModel) -> None:
        self.meta = client.meta
        self._client = client
        self._model = model

    def converse_stream(self, **request: Any) -> Response:
        return self._with_retries(self._read_stream, request)

    def converse(self, **request: Any) -> Response:
        """Strands falls back to this for a model that cannot stream tool calls."""
        return self._with_retries(lambda request, _: self._client.converse(**request), request)

    def _with_retries(self, send: Callable[[Response, Recorder], Response], request: Response) -> Response:
        recorder, agent = CURRENT.get()
        turn = recorder.turn
        request["requestMetadata"] = {"ticket": turn.ticket, "turn": turn.id, "agent": agent.name}
        attempt, failed = 1, None
        while True:
            try:
                return self._attempt(send, request, recorder, agent)
            except OverBudgetError as error:
                # With no room for another try, what ends the turn is still the outage, and the alarms must say so.
                raise failed or error from None
            except Exception as error:
                failed = error
                allowed = ATTEMPTS_IF_THROTTLED if _status(error) == 429 else ATTEMPTS
                if not _is_retryable(error) or attempt >= allowed:
                    raise
            time.sleep(secrets.SystemRandom().uniform(0.5, 1) * 0.25 * 2**attempt)
            attempt += 1

    def _attempt(
        self, send: Callable[[Response, Recorder], Response], request: Response, recorder: Recorder, agent: Step
    ) -> Response:
        model, own = self._model, (step.call for step in recorder.turn.steps if step.call and step.agent == agent.agent)
        longest = recorder.prompt_bound.of(request, Cost.of(own).usage.output)
        worst = model.worst_case(longest, request["inferenceConfig"]["maxTokens"], min(hourly_bound(request), longest))
        call = Call(model=model.id, rates=model.rates, worst_usd=worst)
        step = recorder.open_call(call, agent, lambda: _fits(call, recorder))
        try:
            response = send(request, recorder)
            usage = _usage(response["usage"])
            call = call.but(
                usage=usage,
                rates=model.rates_for(usage.prompt),
                stop_reason=response["stopReason"],
                request_id=response["ResponseMetadata"].get("RequestId"),
            )
        except Exception as error:
            recorder.finish(step, error, call=call.but(usage=Usage()) if _turned_away(error) else call)
            raise
        recorder.finish(step, call=call)
        recorder.prompt_bound.learn(request, usage.prompt)
        return response

    def _read_stream(self, request: Response, recorder: Recorder) -> Response:
        """Reads to the end before Strands sees any of it: no draft is shown live, and a retry repeats no text."""
        response: Response = self._client.converse_stream(**request)
        frames = []
        with closing(response["stream"]) as stream:
            for frame in stream:
                frames.append(frame)
                response |= frame.get("messageStop", {}) | frame.get("metadata", {})
                if recorder.seconds_left <= 0:
                    raise OutOfTimeError
        if "usage" not in response or "stopReason" not in response:
            raise StreamCutError
        return response | {"stream": frames}


def _fits(call: Call, recorder: Recorder) -> bool:
    """False while calls in flight, at their worst, are all that is in the way. Raises if waiting cannot help."""
    turn = recorder.turn
    room = turn.reservation.usd - call.worst_usd
    if Cost.of(step.call for step in turn.steps if step.call and step.finished).charge > room:
        raise OverBudgetError
    if sum(step.kind == "model" for step in turn.steps) >= MAX_CALLS:
        raise TooManyCallsError
    return turn.cost.charge <= room


def _usage(raw: Response) -> Usage:
    return Usage(
        input=raw["inputTokens"],
        output=raw["outputTokens"],
        cache_read=raw.get("cacheReadInputTokens", 0),
        cache_write=raw.get("cacheWriteInputTokens", 0),
        cache_write_1h=sum(each["inputTokens"] for each in raw.get("cacheDetails", ()) if each["ttl"] == "1h"),
    )


def _status(error: Exception) -> int | None:
    """The HTTP status, for an error that came instead of a stream and not in the middle of one."""
    response = error.response if isinstance(error, ClientError) else {}
    status: int | None = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return status


def _turned_away(error: Exception) -> bool:
    """Whether the request is known not to have reached a model. After any other error, its usage is unknown."""
    return isinstance(error, ConnectionError | NoCredentialsError) or _status(error) in (400, 403, 404, 429, 503)


def _is_retryable(error: Exception) -> bool:
    if isinstance(error, ClientError):
        return _status(error) not in (400, 403, 404) and error.response["Error"].get("Code") != "validationException"
    return isinstance(
        error, StreamCutError | ConnectionError | HTTPClientError | ParserError | urllib3.exceptions.HTTPError
    )
