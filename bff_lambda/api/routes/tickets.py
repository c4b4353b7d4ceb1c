"""A customer's routes. Staff may also read any ticket here, and see more of it."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Path, Query
from fastapi.responses import StreamingResponse
from pydantic import Field, StrictBool

from bff_lambda import uploads
from bff_lambda.api.routes.attachments import Uploaded, collect
from bff_lambda.api.routes.inputs import (
    Address,
    Body,
    Caller,
    ClientId,
    Cursor,
    Customer,
    Language,
    PageSize,
    ServicesDep,
    TicketId,
    Words,
)
from support_crew.api import views
from support_crew.api.views import MAX_MESSAGE_NUMBER
from support_crew.store import budgets, desk, ledger, reads, sent_mail, turns
from support_crew.tickets import Incoming, Rating
from support_crew.tickets.attachments import MAX_IN_CHAT

router = APIRouter(prefix="/tickets", tags=["tickets"])

WARM_SECONDS = 25
"""CloudFront drops an origin that is silent for a minute."""

Seen = Annotated[int, Header(alias="Last-Event-ID", ge=0)]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


class NewTurn(Body):
    turn: ClientId
    message: Words
    person: StrictBool = Field(default=False, description="Hands the ticket to a person, and the crew does not answer.")
    attachments: list[Uploaded] = Field(default=[], max_length=MAX_IN_CHAT)
    language: Language = None
    seen: int | None = Field(
        default=None,
        ge=0,
        le=MAX_MESSAGE_NUMBER,
        description="The last message that its writer had, so that a yes confirms no later request.",
    )


class Answer(Body):
    id: str = Field(max_length=64, description="That of the message's `confirmation`.")
    confirm: StrictBool


class Contact(Body):
    email: Address | None = Field(description="Null removes the address.")


class Feedback(Body):
    message: int = Field(ge=1, le=MAX_MESSAGE_NUMBER, description="The reply's number.")
    rating: Rating | None = Field(description="Null removes the rating.")


@router.get("")
def list_tickets(
    services: ServicesDep, customer: Customer, limit: PageSize = 25, cursor: Cursor = None
) -> views.TicketPage:
    """The caller's own tickets, the latest first."""
    tickets, cursor = reads.own_tickets(services.table, customer.id, limit, cursor)
    return views.TicketPage(tickets=[views.TicketSummary.of(ticket) for ticket in tickets], cursor=cursor)


@router.get("/{ticket}")
def get_ticket(
    services: ServicesDep, user: Caller, ticket: TicketId, part: Annotated[views.Part, Query()]
) -> views.StaffTicketView | views.TicketView:
    """The whole ticket, or a part of its messages. Staff get the history and turns that go with those."""
    table, stand_in = services.table, services.deployment.stand_in
    found = ledger.catch_up(table, turns.close_if_over(table, reads.ticket(table, user, ticket)))
    if user.staff:
        return views.StaffTicketView.read(table, found, stand_in, part, user)
    messages = reads.messages(table, ticket, *part.numbers(found))
    sent_mail.mark_read(table, messages)
    return views.TicketView.of(found, messages=list(map(views.MessageView.of, messages)), stand_in=stand_in)


@router.post("/{ticket}/turns", response_class=EventStream, status_code=200)
async def send_message(
    services: ServicesDep, user: Caller, ticket: TicketId, body: NewTurn, seen: Seen = 0
) -> EventStream:
    """Starts a turn and streams it. The first turn creates the ticket; the same turn again attaches or replays."""
    files = await asyncio.to_thread(collect, services, user, body.attachments) if body.attachments else []
    attached = tuple(each.attachment for each in files)
    message = Incoming(text=body.message, attachments=attached, language=body.language, seen=body.seen)
    keep = partial(uploads.keep, services.table, services.files, user.id, ticket, files)
    accept = partial(
        turns.accept,
        services.table,
        user.but(staff=False),
        ticket,
        body.turn,
        message,
        person=body.person,
        trial=user.staff,
        keep_files=keep,
    )
    turn = await services.relay.after_triage(ticket, accept)
    return EventStream(services.relay.stream(turn, staff=user.staff, seen=seen))


@router.get("/{ticket}/turns/{turn}/events", response_class=EventStream, status_code=200)
async def follow_turn(
    services: ServicesDep,
    user: Caller,
    ticket: TicketId,
    turn: Annotated[str, Path(pattern=r"^[A-Za-z0-9_.-]{8,64}$")],
    seen: Seen = 0,
) -> EventStream:
    """The turn's stream, from the event after `Last-Event-ID`."""
    await asyncio.to_thread(reads.ticket, services.table, user, ticket)  # It may have expired.
    found = await asyncio.to_thread(reads.turn, services.table, user, ticket, turn)
    return EventStream(services.relay.stream(found, staff=user.staff, seen=seen))


@router.post("/{ticket}/confirmation")
async def answer_confirmation(
    services: ServicesDep, customer: Customer, ticket: TicketId, body: Answer
) -> views.TicketSummary:
    """Confirm or Cancel. It waits for the actions, unless they are slow: then follow `running_turn`."""
    press = partial(turns.press, services.table, customer, ticket, body.id, body.confirm)
    if turn := (await services.relay.after_triage(ticket, press)).turn:
        await services.relay.wait_for(turn)
    return views.TicketSummary.of(await asyncio.to_thread(reads.ticket, services.table, customer, ticket))


@router.post("/{ticket}/warm")
async def warm_session(services: ServicesDep, customer: Customer, ticket: TicketId) -> dict[str, bool]:
    """Starts the ticket's Runtime session while the customer types. It stores no ticket and calls no model."""
    if customer.guest:  # A session costs money that no budget counts.
        return {"warm": False}
    await asyncio.to_thread(budgets.count_warming, services.table, customer.id)
    try:
        await asyncio.wait_for(services.runtime.warm(customer.id, ticket), WARM_SECONDS)
    except Exception as error:
        await asyncio.to_thread(services.telemetry.error, "the session could not be warmed", error)
        return {"warm": False}
    return {"warm": True}


@router.post("/{ticket}/handoff")
def ask_for_person(services: ServicesDep, customer: Customer, ticket: TicketId) -> views.TicketSummary:
    return views.TicketSummary.of(desk.ask_for_person(services.table, customer, ticket).ticket)


@router.post("/{ticket}/contact")
def leave_contact(services: ServicesDep, customer: Customer, ticket: TicketId, body: Contact) -> views.TicketSummary:
    """For a guest whose ticket is with a person. Only what staff write or approve is mailed to the address."""
    return views.TicketSummary.of(desk.leave_contact(services.table, customer, ticket, body.email).ticket)


@router.post("/{ticket}/close")
async def close_own_ticket(services: ServicesDep, customer: Customer, ticket: TicketId) -> views.TicketSummary:
    """A later message reopens it. It is refused while an action waits for staff."""
    change = await services.relay.after_triage(ticket, partial(desk.close_ticket, services.table, customer, ticket))
    return views.TicketSummary.of(change.ticket)


@router.post("/{ticket}/feedback")
def rate_reply(services: ServicesDep, customer: Customer, ticket: TicketId, body: Feedback) -> Feedback:
    desk.rate(services.table, customer, ticket, body.message, body.rating)
    return body
