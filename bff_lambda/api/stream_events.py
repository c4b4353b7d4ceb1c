"""A turn as AG-UI events. They are worked out from the stored row, so their ids are the same live and replayed."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from ag_ui import core as ag_ui
from pydantic import BaseModel

from support_crew.api.views import MessageView, TurnView
from support_crew.tickets import Turn
from support_crew.tickets.step_details import NoDetail
from support_crew.tickets.steps import Step

PROGRESS = {"triage": "understanding", "resolver": "reading", "reviewer": "checking"}
"""All that a customer learns of the steps."""
HEARTBEAT = b": heartbeat\n\n"


class StreamEvent(NamedTuple):
    id: int
    body: ag_ui.BaseEvent

    def encode(self) -> bytes:
        # Escaped to ASCII, as some clients split lines at U+2028.
        data = json.dumps(self.body.model_dump(mode="json", by_alias=True, exclude_none=True))
        return f"id: {self.id}\ndata: {data}\n\n".encode()


def so_far(turn: Turn, *, staff: bool) -> Iterator[StreamEvent]:
    """Every event but the last, in order."""
    yield StreamEvent(1, ag_ui.RunStartedEvent(thread_id=turn.ticket, run_id=turn.id))
    moments = [(step.opened, _as_opened(step)) for step in turn.steps]
    moments += [(step.finished, step) for step in turn.steps if step.finished]
    for position, step in sorted(moments, key=lambda moment: moment[0]):
        if step.kind == "agent" and not turn.for_staff:
            kind = ag_ui.StepFinishedEvent if step.finished else ag_ui.StepStartedEvent
            yield StreamEvent(2 * position, kind(step_name=PROGRESS[step.name]))
        if staff:
            yield StreamEvent(2 * position + 1, _custom("step", step))
    if turn.state != "closed":
        return
    first = _first_closing_id(turn)
    if message := turn.published:
        name = f"{turn.ticket}:{message.number}"
        yield StreamEvent(first, ag_ui.TextMessageStartEvent(message_id=name, role="assistant"))
        yield StreamEvent(first + 1, ag_ui.TextMessageContentEvent(message_id=name, delta=message.text))
        yield StreamEvent(first + 2, ag_ui.TextMessageEndEvent(message_id=name))
        yield StreamEvent(first + 3, _custom("message", MessageView.of(message)))
    if staff:
        yield StreamEvent(first + 4, _custom("turn", TurnView.showing(turn)))


def last(turn: Turn, seen: int) -> StreamEvent:
    if turn.state != "closed":  # It keeps the id of the event before, so that a reconnect misses nothing.
        message = "The answer is delayed. Reconnect to keep waiting."
        return StreamEvent(seen, ag_ui.RunErrorEvent(code="interrupted", message=message))
    finished = ag_ui.RunFinishedEvent(thread_id=turn.ticket, run_id=turn.id, result={"status": turn.ticket_status})
    return StreamEvent(_first_closing_id(turn) + 5, finished)


def _custom(name: str, value: BaseModel) -> ag_ui.CustomEvent:
    return ag_ui.CustomEvent(name=name, value=value.model_dump(mode="json"))


def _first_closing_id(turn: Turn) -> int:
    return 2 * (2 * len(turn.steps) + 1)


def _as_opened(step: Step) -> Step:
    call = step.call and step.call.but(usage=None, request_id=None, stop_reason=None)
    return step.but(status="running", finished=None, ended_at=None, failure=None, detail=NoDetail(), call=call)
