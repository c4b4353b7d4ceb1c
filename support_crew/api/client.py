"""A small client of the HTTP API, for a local run or a deployed stage."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import Any, Self

import httpx

from support_crew import ids
from support_crew.errors import CrewError

Json = dict[str, Any]


class ApiError(CrewError):
    def __init__(self, response: httpx.Response) -> None:
        response.read()
        is_problem = response.headers.get("content-type") == "application/problem+json"
        super().__init__(response.json()["detail"] if is_problem else f"The API answered {response.status_code}.")
        self.status = response.status_code


class Client:
    """`get` and `post` return whatever came back. The other methods raise ApiError for a refusal."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self._http = _connections(loopback=httpx.URL(url).host in ("127.0.0.1", "localhost"))

    @classmethod
    def as_guest(cls, url: str) -> Self:
        return cls(url, _accepted(cls(url, "").post("/api/guests", {})).json()["token"])

    def get(self, path: str, **query: Any) -> httpx.Response:
        return self._http.send(self._request("GET", path, params=query or None))

    def post(self, path: str, body: object = None) -> httpx.Response:
        """Bytes are sent as they are, and anything else as JSON."""
        return self._http.send(self._request("POST", path, body))

    def ticket(self, ticket: str) -> Json:
        view: Json = _accepted(self.get(f"/api/tickets/{ticket}")).json()
        return view

    def send(self, ticket: str, message: str, turn: str | None = None) -> Iterator[Json]:
        """The turn's AG-UI events as they come, each with its `id`. Nothing is sent until the first is asked for."""
        body = {"turn": turn or ids.random_id(), "message": message}
        return self._events(self._request("POST", f"/api/tickets/{ticket}/turns", body))

    def follow(self, ticket: str, turn: str, seen: int = 0) -> Iterator[Json]:
        request = self._request("GET", f"/api/tickets/{ticket}/turns/{turn}/events")
        request.headers["Last-Event-ID"] = str(seen)
        return self._events(request)

    def ask(self, message: str, ticket: str | None = None) -> Json:
        """Runs a turn to its end, on a new ticket unless one is named, and returns the ticket."""
        ticket = ticket or ids.random_id()
        list(self.send(ticket, message))
        return self.ticket(ticket)

    def confirm(self, ticket: str, confirmation: str, confirm: bool = True) -> Json:
        """Presses Confirm, or else Cancel, and returns the ticket once that has been dealt with."""
        response = self.post(f"/api/tickets/{ticket}/confirmation", {"id": confirmation, "confirm": confirm})
        if turn := _accepted(response).json()["running_turn"]:
            list(self.follow(ticket, turn))
        return self.ticket(ticket)

    def _request(self, method: str, path: str, body: object = None, params: Json | None = None) -> httpx.Request:
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        headers = {"X-Crew-Token": self.token}
        if method == "POST":
            headers |= {"Content-Type": "application/json", "x-amz-content-sha256": hashlib.sha256(content).hexdigest()}
        return self._http.build_request(method, self.url + path, params=params, content=content, headers=headers)

    def _events(self, request: httpx.Request) -> Iterator[Json]:
        with closing(self._http.send(request, stream=True)) as response:
            event_id = 0
            for line in _accepted(response).iter_lines():
                name, _, value = line.partition(": ")
                if name == "id":
                    event_id = int(value)
                elif name == "data":
                    yield {"id": event_id, **json.loads(value)}


def _accepted(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise ApiError(response)
    return response


@cache
def _connections(loopback: bool) -> httpx.Client:
    """Shared, as making one reads every certificate. No connection is kept, so no client needs closing."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.Client(timeout=httpx.Timeout(130, connect=10), limits=limits, trust_env=not loopback)
