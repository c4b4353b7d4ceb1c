"""How a customer's message is taken, and put to the crew."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

from support_crew import ids
from support_crew.channels import Channel, strictest
from support_crew.errors import ConflictError
from support_crew.rules import confirmations, links, questions, replies, turns
from support_crew.rules.change import Change
from support_crew.tickets import (
    MAX_MESSAGE_CHARS,
    MAX_MESSAGES,
    Cause,
    Incoming,
    Message,
    Reservation,
    Task,
    Ticket,
    Turn,
    User,
    events,
)
from support_crew.tickets.attachments import MAX_IN_MAIL

SUBJECT_CHARS = 100

Reserve = Callable[..., Reservation | None]
"""Takes as much of a turn's budget as the caps leave, if that is more than it is given. None: the crew is paused."""


def new_ticket(ticket_id: str, customer: User, message: str, now: datetime, erasures: int = 0) -> Ticket:
    subject = _as_subject(message)
    return Ticket(id=ticket_id, customer=customer, subject=subject, opened_at=now, updated_at=now, erasures=erasures)


def _as_subject(words: str) -> str:
    return " ".join(words.split())[:SUBJECT_CHARS]


def accept(
    change: Change, turn_id: str, incoming: Incoming, reserve: Reserve, about: links.About, *, person: bool = False
) -> None:
    """Takes a message whose browser waits, and opens its turn. With `person`, they have pressed the button for one."""
    _require_no_turn(change)
    message = arrive(change, incoming, turn_id=turn_id)
    if person:
        turns.need_a_person(change, turns.ASKED_FOR_PERSON, about=message.number)
    links.connect(change, message, about)
    turns.queue_if_needed(change)
    if confirmations.take_answer(change, turn_id, message.text, reserve):
        return
    channels = [each.unread for each in change.ticket.questions if each.unread]
    _ask_the_crew(change, turn_id, message.text, message.number, reserve, channels, attachments=message.attachments)


def press(change: Change, confirm: bool, reserve: Reserve) -> None:
    """Confirm or Cancel, for the open request. It is put in the transcript as the customer's own message."""
    _require_no_turn(change, unread_too=True)
    turn_id, text = ids.own_turn_id("confirmation"), change.notices.yes if confirm else change.notices.no
    arrive(change, Incoming(text=text), turn_id=turn_id, pressed=confirm)
    confirmations.take_answer(change, turn_id, text, reserve)


def _require_no_turn(change: Change, *, unread_too: bool = False) -> None:
    turns.require_no_triage(change)
    if change.ticket.running_turn or (unread_too and any(each.unread for each in change.ticket.questions)):
        raise ConflictError("The last message is still being answered. Send this one when that is done.")


def arrive(
    change: Change,
    incoming: Incoming,
    cause: Cause | None = None,
    turn_id: str | None = None,
    pressed: bool | None = None,
) -> Message:
    """Stores a message, for the next turn. With a `cause` it goes to a person, and no model reads it."""
    require_room(change.ticket)
    if first := not change.ticket.messages:
        change.record(events.TicketOpened)
    elif change.by:  # Their address may have changed, or lost its verification, since they last wrote.
        change.update(customer=change.ticket.customer.but(email=change.by.email))
    renaming = change.ticket.status == "closed" or change.ticket.next_subject
    change.reopen()
    ticket, thread = change.ticket, incoming.thread
    new_subject = first or (thread and ticket.thread and thread.topic != ticket.thread.topic)
    typed = None if new_subject else confirmations.meaning(change, incoming)
    confirmations.note_signature(change, incoming)
    change.update(
        channel=incoming.channel, language=ticket.language or incoming.language, thread=thread or ticket.thread
    )
    message = change.say(
        "customer",
        incoming.text,
        turn=turn_id,
        attachments=incoming.attachments,
        subject=thread.subject if thread and new_subject else "",
        whole_text=incoming.whole_text,
        copied=incoming.copied,
    )
    if renaming:  # What was wanted before is done with.
        change.update(next_subject=_as_subject(message.subject or message.text), request="")
    questions.ask(change, cause, unread=incoming.channel, confirms=typed if pressed is None else pressed)
    return message


def answer(change: Change, asked: Sequence[Message], reserve: Reserve) -> None:
    """Opens one turn for the messages that came with no browser waiting, unless one of them is for a person."""
    if not asked or any(each.cause and each.unread for each in change.ticket.questions):
        turns.queue_if_needed(change)
        questions.mark_read(change)
    else:
        turn_id = ids.own_turn_id("arrival")
        turn = confirmations.take_answer(change, turn_id, asked[-1].text, reserve)
        turn = turn or ask_about(change, turn_id, asked, reserve)
        change.messages.append(next(each for each in asked if each.number == turn.message_number).but(turn=turn.id))


def ask_about(change: Change, turn_id: str, asked: Sequence[Message], reserve: Reserve) -> Turn:
    """One turn for messages that are already stored."""
    text, number, fields = as_one(change, asked)
    return _ask_the_crew(change, turn_id, text, number, reserve, [message.channel for message in asked], **fields)


def as_one(change: Change, asked: Sequence[Message]) -> tuple[str, int, dict[str, Any]]:
    """A turn's message, its number and its other fields. The agents read what does not fit as the conversation."""
    lengths = accumulate(len(message.words) for message in reversed(asked))
    asked = asked[-max(1, sum(length <= MAX_MESSAGE_CHARS for length in lengths)) :]
    text = "\n\n".join(message.words for message in asked)
    fields = {
        "answers": [message.number for message in asked],
        "after": change.ticket.messages,
        "attachments": [file for message in asked for file in message.attachments][-MAX_IN_MAIL:],
    }
    whole = len(text) <= 2 * MAX_MESSAGE_CHARS
    return text if whole else f"{text[: 2 * MAX_MESSAGE_CHARS]} [cut short]", asked[0].number, fields


def _ask_the_crew(
    change: Change, turn_id: str, text: str, number: int, reserve: Reserve, channels: Sequence[Channel], **fields: Any
) -> Turn:
    """It is for all that is open and needs no person, unless a draft with actions has that. It may close at once."""
    reservation = reserve()
    task, wanted = _task(change), {number, *fields.get("answers", ())}
    if task != "triage":
        wanted.update(questions.without_a_draft(change, replies.with_actions(change)))
    questions.mark_read(change)
    fields |= {"channel": strictest(change.settings, channels), "questions": sorted(wanted)}
    turn = turns.open_turn(change, turn_id, task, text, number, reservation, **fields)
    if not (reservation and reservation.usd):
        turns.close_turn(change, turn, turns.unaffordable(reservation))
    return turn


def require_room(ticket: Ticket) -> None:
    if ticket.messages >= MAX_MESSAGES:
        raise ConflictError(f"A ticket holds at most {MAX_MESSAGES:,} messages. Start a new one.")


def _task(change: Change) -> Task:
    ticket = change.ticket
    if ticket.handoff is None:
        return "answer"
    if (ticket.transferred and ticket.handoff.taken_up) or len(replies.with_actions(change)) >= replies.MAX_HELD:
        return "triage"
    if any(held.draft.requested for held in ticket.held_replies):  # Another would replace it, and lack its hint.
        return "triage"
    if any(held.reason == "rollout" for held in ticket.held_replies):  # Its category, or the rollout, may have changed.
        return "draft"
    return "triage" if change.is_live(ticket.category) else "draft"
