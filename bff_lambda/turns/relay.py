"""Sees a turn through to its close, and streams it to whoever is listening."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import TypeVar

import anyio

from bff_lambda.api import stream_events
from bff_lambda.telemetry import Telemetry
from bff_lambda.turns.runtime import Runtime
from support_crew.errors import NotFoundError, TriageRunningError, UnavailableError
from support_crew.rules.turns import AGENT_LOST, crew_failed, gives_up_at, is_over
from support_crew.store import reads, turns
from support_crew.store.table import Table
from support_crew.tickets import Outcome, Turn
from support_crew.tickets.steps import Failure

HEARTBEAT_SECONDS = 10
"""CloudFront drops an origin that is silent for a minute."""
POLL_SECONDS = 0.4
TRIAGE_WAIT_SECONDS = 5
TURN_WAIT_SECONDS = 45
"""CloudFront waits a minute for an answer. A turn that takes longer goes on, and the next reader closes it."""

T = TypeVar("T")
Show = Callable[[Turn], object]


class Relay:
    def __init__(self, table: Table, runtime: Runtime, telemetry: Telemetry) -> None:
        self._table = table
        self._runtime = runtime
        self._timeouts = table.settings.timeouts
        self._telemetry = telemetry
        self._running: set[asyncio.Task[None]] = set()

    def stream(self, turn: Turn, *, staff: bool, seen: int = 0) -> AsyncIterator[bytes]:
        """The turn is driven by a task of its own, which a listener's leaving does not cancel."""
        versions = asyncio.Queue[Turn | None]()
        task = asyncio.create_task(self.see_through(turn, versions.put_nowait))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        task.add_done_callback(lambda _: versions.put_nowait(None))
        return self._frames(turn, versions, task, staff, seen)

    async def _frames(
        self, turn: Turn, versions: asyncio.Queue[Turn | None], task: asyncio.Task[None], staff: bool, seen: int
    ) -> AsyncIterator[bytes]:
        try:
            while True:
                for event in stream_events.so_far(turn, staff=staff):
                    if event.id > seen:
                        seen = event.id
                        yield event.encode()
                try:
                    version = await asyncio.wait_for(versions.get(), HEARTBEAT_SECONDS)
                except TimeoutError:
                    yield stream_events.HEARTBEAT
                    continue
                if version is None:
                    break
                turn = version
            yield stream_events.last(turn, seen).encode()
        finally:
            with anyio.CancelScope(shield=True):  # Lambda may freeze as soon as the response ends.
                await asyncio.shield(task)

    async def after_triage(self, ticket: str, command: Callable[[], T]) -> T:
        """Runs a command. If triage is in its way, gives that a moment to finish, and then closes its turn."""
        try:
            return await asyncio.to_thread(command)
        except TriageRunningError as error:
            turn = await asyncio.to_thread(reads.turn, self._table, reads.OPERATOR, ticket, error.turn)
        await self.wait_for(turn, TRIAGE_WAIT_SECONDS)
        await asyncio.to_thread(turns.close, self._table, ticket, turn.id, Outcome(kind="noted"))
        return await asyncio.to_thread(command)

    async def wait_for(self, turn: Turn, seconds: float = TURN_WAIT_SECONDS) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.see_through(turn), seconds)

    async def see_through(self, turn: Turn, show: Show = lambda _: None) -> None:
        """Whatever this leaves undone, the next reader or the sweeper does."""
        try:
            if turn.state == "claimed":
                turn = await self._start(turn, show)
            while not is_over(turn, self._timeouts, self._table.now()):
                await asyncio.sleep(POLL_SECONDS)
                with suppress(UnavailableError):
                    turn = await asyncio.to_thread(reads.turn, self._table, reads.OPERATOR, turn.ticket, turn.id)
                    show(turn)
            if turn.state != "closed":
                await self._close(turn, show)
        except NotFoundError:
            pass  # The customer was erased.
        except Exception as error:
            await self._report("turn could not be closed", error, turn)

    async def _start(self, turn: Turn, show: Show) -> Turn:
        """Everyone who finds a turn unstarted asks the Runtime to run it. Only one of them gets it."""
        broken = None
        try:
            async with asyncio.timeout((gives_up_at(turn, self._timeouts) - self._table.now()).total_seconds()):
                async for turn in self._runtime.run(turn):  # noqa: B020 - each is a later version of the same turn
                    show(turn)
        except Exception as error:
            broken = error
        if turn.state != "finished":
            # An agent that started may outlive a broken stream, so its turn is left to it until the deadline.
            turn = await self._close(turn, show, Failure.of(broken) if broken else AGENT_LOST, only_unstarted=True)
        if broken:
            await self._report("the Runtime call failed", broken, turn)
        return turn

    async def _close(self, turn: Turn, show: Show, failure: Failure = AGENT_LOST, only_unstarted: bool = False) -> Turn:
        change = await asyncio.to_thread(
            turns.close, self._table, turn.ticket, turn.id, crew_failed(failure), only_unstarted=only_unstarted
        )
        turn = change.turn or turn
        show(turn)
        return turn

    async def _report(self, what: str, error: Exception, turn: Turn) -> None:
        await asyncio.to_thread(self._telemetry.error, what, error, turn)
