"""Trying a playbook on past tickets before it is published."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Depends
from pydantic import Field, StrictBool

from bff_lambda.api.routes.inputs import Body, ClientId, ServicesDep, lead_only
from support_crew.api.views import MAX_MESSAGE_NUMBER
from support_crew.cost import Cost
from support_crew.playbook import Playbook
from support_crew.record import Record
from support_crew.store import playbooks, reads, rehearsals
from support_crew.store.table import Table
from support_crew.tickets import HOLDS, Citation, HandoffReason, Turn
from support_crew.tickets.step_details import ToolDetail

router = APIRouter(prefix="/staff/playbook", tags=["playbook"], dependencies=[Depends(lead_only)])

MessageNumber = Annotated[
    int | None, Field(ge=1, le=MAX_MESSAGE_NUMBER, description="A question or its reply. By default, the latest.")
]


class NewRehearsal(Body):
    id: ClientId = Field(description="Chosen by the client. The same id again attaches, and spends nothing more.")
    ticket: ClientId
    message: MessageNumber = None
    playbook: Playbook = Field(default=Playbook(), description="The parts that differ from the latest version.")


class Saving(Body):
    ticket: ClientId
    message: MessageNumber = None
    saved: StrictBool = True


class Result(Record):
    kind: Literal["reply", "handoff"]
    """A reply that only waits for staff's approval counts as one."""
    text: str = ""
    citations: tuple[Citation, ...] = ()
    actions: Sequence[str] = ()
    reason: HandoffReason | None = None
    detail: str = ""
    """Why it goes to a person, or what a reply leaves to one."""

    @classmethod
    def of(cls, turn: Turn) -> Self | None:
        if (outcome := turn.outcome) is None or turn.state != "closed":
            return None
        draft = outcome.draft
        replied = draft and draft.review == "approved" and (outcome.kind == "reply" or outcome.reason in (None, *HOLDS))
        if not (draft and replied):
            return cls(kind="handoff", reason=outcome.reason, detail=outcome.detail)
        actions, rest = [each.summary for each in draft.actions], dict(draft.rest or {})
        return cls(kind="reply", text=draft.words, citations=draft.citations, actions=actions, **rest)


class Rehearsal(Record):
    ticket: str
    question: str
    old: Result | None
    new: Result | None
    """Null while it is still running. Send the same request again."""
    unrecorded: list[str]
    """The tools that it called in a way that the ticket never did, and so had no result from."""
    cost: Cost


class SavedTicket(Record):
    ticket: str
    message: int
    subject: str


class SavedTickets(Record):
    tickets: list[SavedTicket]


@router.post("/rehearsals")
async def rehearse(services: ServicesDep, body: NewRehearsal) -> Rehearsal:
    """Runs a turn again on its recorded tool results. It runs no action, and tells nobody."""
    table = services.table
    old, turn = await asyncio.to_thread(_open, table, body)
    await services.relay.wait_for(turn)
    turn = await asyncio.to_thread(reads.turn, table, reads.OPERATOR, turn.ticket, turn.id)
    refused = ((step.name, step.detail.refused) for step in turn.steps if isinstance(step.detail, ToolDetail))
    return Rehearsal(
        ticket=turn.ticket,
        question=turn.message,
        old=Result.of(old),
        new=Result.of(turn),
        unrecorded=sorted({name for name, why in refused if why == rehearsals.NOT_RECORDED}),
        cost=turn.cost,
    )


def _open(table: Table, body: NewRehearsal) -> tuple[Turn, Turn]:
    playbook = playbooks.changed(table, playbooks.latest(table)[1], body.playbook)
    old = rehearsals.original(table, body.ticket, body.message)
    return old, rehearsals.open_for(table, old, body.id, playbook)


@router.get("/saved")
def list_saved(services: ServicesDep) -> SavedTickets:
    """The tickets that leads keep for rehearsals."""
    found = rehearsals.saved(services.table)
    return SavedTickets(tickets=[SavedTicket(ticket=each.id, message=at, subject=each.subject) for each, at in found])


@router.post("/saved")
def save_ticket(services: ServicesDep, body: Saving) -> SavedTickets:
    rehearsals.save(services.table, body.ticket, body.message, keep=body.saved)
    return list_saved(services)
