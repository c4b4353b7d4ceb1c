"""What staff do to a ticket, each of which can be repeated without effect. `unseen` is what they were not shown."""

from collections.abc import Sequence

from support_crew import ids
from support_crew.channels import CHANNELS
from support_crew.channels.mailing import crew_can_reach
from support_crew.cost import ZERO
from support_crew.errors import ConflictError, InvalidError
from support_crew.rules import actions, messages, questions, replies, transfers, turns
from support_crew.rules.change import Change
from support_crew.rules.commands import allows
from support_crew.tickets import HOLDS, Decision, Draft, Message, Note, Outcome, Ticket, User, events

Unseen = Sequence[Message]
UNANSWERED = "The customer has not been answered."
CANNOT_ANSWER = f"{UNANSWERED} The crew cannot answer this itself."
CANNOT_REACH = f"{UNANSWERED} The crew's own replies are not emailed to this customer."


def claim(change: Change, staff: User, *, takeover: bool = True) -> None:
    """It takes the ticket back from the helpdesk too, so that one team answers."""
    if allows(change.ticket, staff, "claim"):
        _give_to(change, staff, takeover=takeover)


def assign(change: Change, staff: User, colleague: User, *, takeover: bool = True) -> None:
    holder = change.ticket.assignee
    if not (holder and holder.id == colleague.id) and allows(change.ticket, staff, "assignment"):
        _give_to(change, colleague, takeover=takeover)


def _give_to(change: Change, staff: User, *, takeover: bool) -> None:
    if not change.ticket.handoff:
        if not takeover:
            raise ConflictError("This ticket has just left the queue.")
        turns.hand_off_now(change, Outcome.handoff("takeover", "A member of staff took over."))
    change.transfer(None)
    change.assign(staff)


def release(change: Change, assignee: str | None = None) -> None:
    """Anyone on the staff may, or a ticket would be stuck with someone who has gone home."""
    if holder := change.ticket.assignee:
        if assignee not in (None, holder.id):
            raise ConflictError(f"{holder.name} has just claimed this ticket.")
        change.assign(None)


def reply(change: Change, staff: User, text: str, reply_id: str, unseen: Unseen, answers: int | None) -> Message:
    """`answers` is the last message that it is meant for, if not all that they have seen."""
    allows(change.ticket, staff, "replies", unseen)
    through = min(change.ticket.messages - len(unseen), answers or change.ticket.messages)
    claim(change, staff)
    change.take_up()
    change.update(settled_through=through)
    replies.discard_words(change, through)
    questions.settle_by_reply(change, through)
    return change.say("staff", text, author=staff, reply_id=reply_id)


def close(change: Change, staff: User, unseen: Unseen, *, dismiss: bool) -> None:
    """What the helpdesk has been given stays with it."""
    if allows(change.ticket, staff, "close", unseen):
        seen = change.ticket.messages - len(unseen)
        turns.require_no_triage(change)
        questions.dismiss(change, change.ticket.unanswered, seen, UNANSWERED, agreed=dismiss)
        end(change)


def end(change: Change) -> None:
    replies.discard_words(change, change.ticket.messages)
    if change.turn:
        turns.close_turn(change, change.turn, Outcome(kind="stopped"))
    else:
        change.say("notice", change.notices.closed, quiet=True)
        change.close()


def hand_back(
    change: Change, staff: User, said: Sequence[Message], reserve: messages.Reserve, unseen: Unseen, *, dismiss: bool
) -> None:
    """The crew answers what it can of `said`, the messages that are open. The rest must be dismissed."""
    if not allows(change.ticket, staff, "hand-back", unseen):
        return
    turns.require_no_triage(change)
    seen = change.ticket.messages - len(unseen)
    replies.discard_words(change, change.ticket.messages)
    ticket, reservation = change.ticket, None
    why = CANNOT_ANSWER if crew_can_reach(ticket) else CANNOT_REACH
    crews = [each for each in ticket.questions if questions.who_answers(each).crew and crew_can_reach(ticket)]
    asked = [each for each in said if each.number in {one.number for one in crews}]
    if asked:
        reservation = reserve(max((each.cause.too_little for each in crews if each.cause), default=ZERO))
        if not (reservation and reservation.usd):  # It would come straight back.
            why, crews, asked = turns.unaffordable(reservation).detail, [], []
    left = [each for each in ticket.questions if each not in crews]
    questions.dismiss(change, left, seen, why, agreed=dismiss)
    # Whoever wrote by mail would otherwise wait for a reply that never comes. A robot or a bounce is left alone.
    left_waiting = left and not asked and not any(each.cause and each.cause.reason == "mail" for each in left)
    mailed = left_waiting and CHANNELS[ticket.channel].replies == "mail"
    change.say("notice", change.notices.handed_back, quiet=not mailed)
    change.update(settled_through=asked[0].number - 1 if asked else change.ticket.messages)
    change.return_to_crew(by=staff)
    if asked:
        messages.ask_about(change, ids.own_turn_id("hand-back"), asked, lambda: reservation)
    else:
        questions.settle_by_reply(change, change.ticket.messages)


def approve(change: Change, staff: User, text: str | None, unseen: Unseen, without_citations: Sequence[str]) -> None:
    """Sends the held reply, in the words given if any. If it has actions to run, a turn runs them first."""
    _begin_deciding(change, staff, unseen)
    turns.require_no_triage(change)
    held, *behind = change.ticket.held_replies
    if unknown := set(without_citations) - {each.id for each in held.draft.citations}:
        raise InvalidError(f"without_citations: this reply has no source with the id {min(unknown)!r}.")
    draft = held.draft.but(citations=tuple(each for each in held.draft.citations if each.id not in without_citations))
    if text is not None and text != draft.text:  # Their words replace all of the crew's.
        draft = draft.but(text=text, preface="", translation="", missing_actions=False)
    edited, rewritten = draft != held.draft, draft.text != held.draft.text
    if rewritten or draft.requested:
        draft = draft.but(author=staff)
    if draft.requested or (rewritten and held.reason not in HOLDS):  # They answer in the crew's place, as with a reply.
        claim(change, staff)
        change.take_up()
    if draft.missing_actions is not False:
        raise ConflictError("These words may speak of an action that will not run. Edit them, or write your own.")
    approved = replies.record_decision(change, held.but(draft=draft), "approved", staff, edited=edited)
    change.update(held_replies=(approved, *behind))
    if change.ticket.to_run(approved):
        turns.open_turn(change, ids.own_turn_id("approval"), "approval", "", change.ticket.messages, draft=draft)
    else:
        replies.send(change, draft)


def turn_down(change: Change, staff: User, decision: Decision, unseen: Unseen) -> None:
    """The customer hears of a decline only if their request was waiting for approval, and never of a withdrawal."""
    _begin_deciding(change, staff, unseen)
    awaited = change.ticket.awaiting_approval(change.ticket.held_replies[:1])
    actions.record_declined(change, change.ticket.waiting_actions)
    replies.turn_down(change, decision)
    if awaited and decision == "declined":
        change.say("notice", actions.naming(change.notices.declined, awaited), by=staff)


def _begin_deciding(change: Change, staff: User, unseen: Unseen) -> None:
    """To decide is to claim the ticket, unless its questions are for the helpdesk."""
    allows(change.ticket, staff, "approval", unseen)
    if not transfers.belongs_in_helpdesk(change.settings, change.ticket):
        claim(change, staff)


def require_same_decision(history: Sequence[events.Event], staff: User, handoff: str, decision: Decision) -> None:
    """For a reply that no longer waits. Its decider may repeat themselves, and anyone else is told what happened."""
    made = [event for event in history if isinstance(event, events.ReplyDecided) and event.handoff == handoff]
    if not made:
        raise ConflictError("No reply waits for a decision under this handoff. Read the ticket again.")
    first, who, where = made[-1].decision, made[-1].by, " on another ticket" * made[-1].elsewhere
    if who and not who.staff:
        raise ConflictError("The customer closed this ticket, so the reply was discarded.")
    if who is None or (who.id, first) != (staff.id, decision):
        raise ConflictError(f"{who.name} has already {first} this{where}." if who else f"This has been done{where}.")


def require_same_words(ticket: Ticket, sent: Sequence[Message], text: str | None, without: Sequence[str]) -> None:
    """For an approval that comes again with an edit: that has been sent, or still waits for its actions."""
    said: list[Message | Draft] = [each for each in sent if each.role in ("crew", "staff")]
    said += [held.draft for held in ticket.held_replies if text or held.decision]
    same = [each for each in said if text in (None, each.text)]
    if text and not same:
        raise ConflictError("You have already approved this in other words. Send these as a reply.")
    if same and any(each.id in without for each in same[-1].citations):
        raise ConflictError("You have already approved this with that source.")


def add_note(change: Change, staff: User, note_id: str, text: str) -> Note:
    """It leaves the ticket's time alone, which the customer can see."""
    change.record(events.NoteAdded, note=note_id)
    return Note(ticket=change.ticket.id, id=note_id, text=text, author=staff, at=change.now)


def choose_address(change: Change, staff: User, address: str) -> None:
    if address not in change.ticket.addresses:
        raise ConflictError("That is not one of the addresses that this ticket's mail came with.")
    if change.ticket.contact != address and allows(change.ticket, staff, "address"):
        change.update(contact=address)
        change.record(events.ContactLeft)
