"""What staff do to a ticket."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query
from pydantic import Field, StrictBool, model_validator

from bff_lambda.api.routes.inputs import Body, ClientId, Language, ServicesDep, Staff, TicketId, Words, staff_only
from bff_lambda.api.services import Services
from support_crew.api.views import MAX_MESSAGE_NUMBER, StaffTicketSummary
from support_crew.rules.change import Change
from support_crew.store import desk, reads
from support_crew.tickets import DraftRequest, User

router = APIRouter(prefix="/staff", tags=["staff"], dependencies=[Depends(staff_only)])

Seen = Annotated[
    int | None,
    Query(
        ge=0,
        le=MAX_MESSAGE_NUMBER,
        description="The last message shown. If the customer or a colleague has written since, a 409.",
    ),
]

Takeover = Annotated[bool, Query(description="If false, a 409 for a ticket that has left the queue.")]
Dismiss = Annotated[bool, Query(description="Lets the ticket go although that leaves questions unanswered.")]


class Note(Body):
    id: ClientId = Field(description="Chosen by the client. The same id again adds nothing.")
    text: Words


class Reply(Note):
    answers: int | None = Field(
        default=None,
        ge=1,
        le=MAX_MESSAGE_NUMBER,
        description="The last message that it answers, if later ones are to wait.",
    )


class NewDraft(Body):
    id: ClientId = Field(description="Chosen by the client. The same id again attaches, and spends nothing more.")
    hint: Words | None = Field(default=None, description="What the reply is to say. The agents take it as true.")
    language: Language = Field(default=None, description="The caller's. A draft in another comes with a translation.")


class Decision(Body):
    handoff: ClientId = Field(description="The id of the handoff whose held reply was shown.")
    approve: StrictBool
    text: Words | None = Field(default=None, description="Words to send in place of the draft's.")
    without_citations: tuple[str, ...] = Field(default=(), max_length=100, description="Ids of sources to leave out.")
    withdraw: StrictBool = Field(default=False, description="Without approval: the customer is not told of a decline.")

    @model_validator(mode="after")
    def _words_go_with_approval(self) -> Self:
        if self.text and not self.approve:
            raise ValueError("text is sent only with an approval; decline, and then send it as a reply")
        if self.without_citations and not self.approve:
            raise ValueError("without_citations goes only with an approval")
        if self.withdraw and self.approve:
            raise ValueError("a reply cannot be both approved and withdrawn")
        return self


class ReplyAddress(Body):
    address: str = Field(max_length=320, description="One of the ticket's `addresses`.")


class Assignment(Body):
    to: str = Field(min_length=1, max_length=400, description="The id of one of the `colleagues`.")


class Merge(Body):
    into: ClientId = Field(description="The ticket that goes on.")


class Settlement(Body):
    key: str = Field(
        min_length=1, max_length=64, description="The key of the action, which is uncertain or has failed."
    )
    attempt: str = Field(max_length=64, description="Its attempt, so that a later one is not settled unseen.")
    done: StrictBool
    by_hand: StrictBool = Field(default=False, description="It was settled as not done, and has been done since.")


@router.post("/tickets/{ticket}/claim")
def claim_ticket(
    services: ServicesDep, staff: Staff, ticket: TicketId, takeover: Takeover = True
) -> StaffTicketSummary:
    """On a ticket that is with the crew, this takes over and stops the running turn."""
    return StaffTicketSummary.for_staff(desk.claim(services.table, staff, ticket, takeover=takeover).ticket, staff)


@router.post("/tickets/{ticket}/assignment")
def assign_ticket(
    services: ServicesDep, staff: Staff, ticket: TicketId, body: Assignment, takeover: Takeover = True
) -> StaffTicketSummary:
    """Claims it for a colleague, who is told."""
    change = desk.assign(services.table, staff, ticket, body.to, takeover=takeover)
    return StaffTicketSummary.for_staff(change.ticket, staff)


@router.post("/tickets/{ticket}/merge")
def merge_ticket(
    services: ServicesDep, staff: Staff, ticket: TicketId, body: Merge, seen: Seen = None
) -> StaffTicketSummary:
    """Closes this ticket, and moves what is open to another of its customer's."""
    change = desk.merge(services.table, services.files, staff, ticket, body.into, seen)
    return StaffTicketSummary.for_staff(change.ticket, staff)


@router.post("/tickets/{ticket}/release")
def release_ticket(
    services: ServicesDep,
    staff: Staff,
    ticket: TicketId,
    assignee: Annotated[
        str | None, Query(description="The id of whoever was shown to have it. If another has, a 409.")
    ] = None,
) -> StaffTicketSummary:
    """Leaves the ticket in the queue, unclaimed. Any member of staff may."""
    return StaffTicketSummary.for_staff(desk.release(services.table, staff, ticket, assignee).ticket, staff)


@router.post("/tickets/{ticket}/replies")
def send_reply(
    services: ServicesDep, staff: Staff, ticket: TicketId, body: Reply, seen: Seen = None
) -> StaffTicketSummary:
    """Claims the ticket too, and declines a held reply that has no action waiting."""
    change = desk.reply(services.table, staff, ticket, body.id, body.text, seen, body.answers)
    return StaffTicketSummary.for_staff(change.ticket, staff)


@router.post("/tickets/{ticket}/draft")
async def ask_for_draft(services: ServicesDep, staff: Staff, ticket: TicketId, body: NewDraft) -> StaffTicketSummary:
    """Claims the ticket, and has the crew draft a reply, which is held. If none comes, its turn says why."""
    request = DraftRequest(by=staff, hint=body.hint or "", language=body.language)
    command = partial(desk.ask_for_draft, services.table, ticket, body.id, request)
    return await _with_its_turn(services, staff, ticket, command)


@router.post("/tickets/{ticket}/address")
def choose_address(services: ServicesDep, staff: Staff, ticket: TicketId, body: ReplyAddress) -> StaffTicketSummary:
    """For a mail that does not show who wrote it. Nothing is mailed, and no reply is taken, before this."""
    return StaffTicketSummary.for_staff(desk.choose_address(services.table, staff, ticket, body.address).ticket, staff)


@router.post("/tickets/{ticket}/notes")
def add_note(services: ServicesDep, staff: Staff, ticket: TicketId, body: Note) -> StaffTicketSummary:
    """For colleagues. No customer, model or webhook is given it, and it neither claims nor answers the ticket."""
    return StaffTicketSummary.for_staff(desk.add_note(services.table, staff, ticket, body.id, body.text).ticket, staff)


@router.post("/tickets/{ticket}/hand-back")
async def hand_back(
    services: ServicesDep, staff: Staff, ticket: TicketId, seen: Seen = None, dismiss: Dismiss = False
) -> StaffTicketSummary:
    """The crew answers the open questions that it can. Any other is a 409, unless it is dismissed."""
    command = partial(desk.hand_back, services.table, staff, ticket, seen, dismiss=dismiss)
    return await _with_its_turn(services, staff, ticket, command)


@router.post("/tickets/{ticket}/close")
async def close_ticket(
    services: ServicesDep, staff: Staff, ticket: TicketId, seen: Seen = None, dismiss: Dismiss = False
) -> StaffTicketSummary:
    """An open question is a 409, unless it is dismissed or the helpdesk has it."""
    command = partial(desk.close_ticket, services.table, staff, ticket, seen, dismiss=dismiss)
    return StaffTicketSummary.for_staff((await services.relay.after_triage(ticket, command)).ticket, staff)


@router.post("/tickets/{ticket}/approval")
async def decide_actions(
    services: ServicesDep, staff: Staff, ticket: TicketId, body: Decision, seen: Seen = None
) -> StaffTicketSummary:
    """Decides the held reply. Approval runs its actions and then sends it. The first decision stands."""
    decide = partial(desk.decide, services.table, staff, ticket, body.handoff, body.approve, seen=seen)
    decide = partial(decide, text=body.text, without_citations=body.without_citations)
    command = partial(decide, withdraw=body.withdraw, production=services.deployment.stage.production)
    return await _with_its_turn(services, staff, ticket, command)


@router.post("/tickets/{ticket}/settlement")
def settle_action(services: ServicesDep, staff: Staff, ticket: TicketId, body: Settlement) -> StaffTicketSummary:
    """Says whether an uncertain action happened, or that a failed one was done by hand. If so, its receipt is sent."""
    settle = partial(desk.settle, services.table, staff, ticket, body.key, body.attempt)
    change = settle(done=body.done, by_hand=body.by_hand, production=services.deployment.stage.production)
    return StaffTicketSummary.for_staff(change.ticket, staff)


async def _with_its_turn(
    services: Services, staff: User, ticket: str, command: Callable[[], Change]
) -> StaffTicketSummary:
    """For a command that may open a turn, which no customer's request is there to see through."""
    change = await services.relay.after_triage(ticket, command)
    if change.turn is None or change.turn.state == "closed":
        return StaffTicketSummary.for_staff(change.ticket, staff)
    await services.relay.wait_for(change.turn)
    return StaffTicketSummary.for_staff(await asyncio.to_thread(reads.ticket, services.table, staff, ticket), staff)
