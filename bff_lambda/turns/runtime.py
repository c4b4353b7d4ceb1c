"""Calls AgentCore Runtime with the BFF's own token. boto3 cannot send a bearer token, so this is plain HTTP."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from urllib.parse import quote

import boto3
import httpx
from botocore.exceptions import ClientError

from bff_lambda.telemetry import Telemetry
from bff_lambda.telemetry.emf import Reading
from support_crew import ids
from support_crew.aws import metrics
from support_crew.aws.environment import CallerEnvironment
from support_crew.errors import RefusedError
from support_crew.failures import Failure
from support_crew.tickets import Turn

SESSION_HEADER = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"
PATIENCE_SECONDS = 30
"""Longer than the slowest cold start that has been reported."""
TEMPORARY = (402, 409, 429, 500, 502, 503, 504)
"""A quota is reached, the session is starting, we are throttled, or the service had a fault."""
MAX_REFUSAL_BYTES = 16 * 1024


class Runtime:
    def __init__(self, environment: CallerEnvironment, session: boto3.Session, telemetry: Telemetry) -> None:
        self._environment = environment
        self._telemetry = telemetry
        self._url = f"{environment.runtime_endpoint}/runtimes/{quote(environment.runtime_arn, safe='')}/invocations"
        self._cognito = session.client("cognito-idp")
        # The caller bounds the wait. A connection is not kept, as it may not survive Lambda's freeze.
        self._http = httpx.AsyncClient(
            timeout=httpx.Timeout(None, connect=5), limits=httpx.Limits(max_keepalive_connections=0)
        )
        self._token_lock = asyncio.Lock()
        self._secret = self._token = ""
        self._token_until = 0.0

    async def run(self, turn: Turn) -> AsyncIterator[Turn]:
        """The turn's row each time the agent stores it, or nothing if another agent has it."""
        payload, parent = {"ticket": turn.ticket, "turn": turn.id}, f"00-{turn.trace_id}-{turn.span_id}-01"
        async with self._invoke(turn.customer, turn.ticket, payload, {"traceparent": parent}) as response:
            pending = b""
            async for chunk in response.aiter_bytes():  # Not aiter_lines, which also splits at U+2028.
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        yield Turn.model_validate_json(line.removeprefix(b"data:"))

    async def warm(self, customer: str, ticket: str) -> None:
        async with self._invoke(customer, ticket, {"warm": True}, {}) as response:
            await response.aread()

    async def embed_playbook(self, version: int) -> None:
        async with self._invoke("", "playbook", {"warm": True, "playbook": version}, {}) as response:
            await response.aread()

    async def find_articles(self, query: str) -> object:
        """Their ids and titles. Only the agent has the help centre."""
        async with self._invoke("", "playbook", {"articles": query}, {}) as response:
            return json.loads((await response.aread()).removeprefix(b"data:"))

    @asynccontextmanager
    async def _invoke(
        self, customer: str, ticket: str, payload: object, headers: dict[str, str]
    ) -> AsyncIterator[httpx.Response]:
        # The Runtime does not tie a session to a user, so the customer is part of the id.
        headers = headers | {SESSION_HEADER: ids.digest("runtime", customer, ticket, self._environment.agent_release)}
        give_up, pause = time.monotonic() + PATIENCE_SECONDS, 0.25
        while True:
            try:
                response = await self._send(payload, headers)
                break
            except (RefusedError, httpx.HTTPError, ClientError) as error:
                if not _is_retryable(error) or time.monotonic() + pause > give_up:
                    raise
                if Failure.of(error).throttled:  # The last one is counted with the error that it becomes.
                    self._telemetry.count([Reading(metrics.THROTTLES, 1)])
            await asyncio.sleep(secrets.SystemRandom().uniform(0.5, 1) * pause)
            pause = min(2 * pause, 2)
        async with aclosing(response):
            yield response

    async def _send(self, payload: object, headers: dict[str, str]) -> httpx.Response:
        headers = headers | {"Authorization": f"Bearer {await self._access_token()}"}
        request = self._http.build_request(
            "POST", self._url, params={"qualifier": "DEFAULT"}, json=payload, headers=headers
        )
        response = await self._http.send(request, stream=True)
        if response.is_success:
            return response
        if response.status_code in (401, 403):
            self._token_until = 0
        async with aclosing(response):
            raise await _refusal(response)

    async def _access_token(self) -> str:
        """Cognito bills each token, so one is kept for nearly all of its life."""
        async with self._token_lock:
            if time.time() >= self._token_until:
                pool, client = self._environment.user_pool_id, self._environment.machine_client_id
                if not self._secret:  # A pool answers only five of these a second.
                    described = await asyncio.to_thread(
                        self._cognito.describe_user_pool_client, UserPoolId=pool, ClientId=client
                    )
                    self._secret = described["UserPoolClient"]["ClientSecret"]
                response = await self._http.post(
                    f"{self._environment.login_url}/oauth2/token",
                    auth=(client, self._secret),
                    data={"grant_type": "client_credentials", "scope": self._environment.machine_scope},
                    timeout=5,
                )
                granted = response.raise_for_status().json()
                self._token, self._token_until = granted["access_token"], time.time() + 0.9 * granted["expires_in"]
            return self._token


async def _refusal(response: httpx.Response) -> RefusedError:
    """A request holds no customer's words, so the Runtime's reason cannot quote them."""
    status, body, message = response.status_code, b"", ""
    with suppress(httpx.HTTPError, TimeoutError, ValueError, AttributeError):  # A gateway's page is not JSON.
        async with asyncio.timeout(2):
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > MAX_REFUSAL_BYTES:
                    break
        said = json.loads(body)
        message = str(said.get("message") or said.get("Message") or "")
    kind = response.headers.get("x-amzn-ErrorType", "").partition(":")[0]
    return RefusedError(
        "RuntimeThrottled" if status == 429 else f"Runtime{status}",
        status,
        request_id=response.headers.get("x-amzn-RequestId"),
        reason=": ".join(filter(None, (kind, message))),
    )


def _is_retryable(error: Exception) -> bool:
    """Asking again is safe whatever happened, as only one agent can start a turn."""
    if isinstance(error, RefusedError):
        return error.status in TEMPORARY
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == 429 or error.response.is_server_error
    if isinstance(error, ClientError):
        return bool(error.response["Error"]["Code"] == "TooManyRequestsException")
    return isinstance(error, httpx.TransportError)
