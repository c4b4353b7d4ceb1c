"""How a turn opens and closes, and how something outside one brings its ticket to a person."""

from datetime import datetime, timedelta
from typing import Any

from support_crew import ids
from support_crew.errors import TriageRunningError
from support_crew.rules import actions, handoffs, questions, replies
from support_crew.rules.change import Change
from support_crew.settings.schema import Timeouts
from support_crew.tickets import Cause, Message, Outcome, Reservation, Task, Ticket, Turn, events
from support_crew.tickets.steps import Failure

TRIAGE_SECONDS = 30
"""A customer who is writing to a person is not kept waiting for a model that is down."""
AGENT_LOST = Failure(type="AgentLost")
ASKED_FOR_PERSON = Outcome.handoff("asked_for_person", "The customer asked for a person.")


def open_turn(
    change: Change,
    turn_id: str,
    task: Task,
    message: str,
    number: int,
    reservation: Reservation | None = None,
    **fields: Any,
) -> Turn:
    """Takes the ticket's lease."""
    timeouts, ticket = change.settings.timeouts, change.ticket
    seconds = min(timeouts.agent_seconds, TRIAGE_SECONDS) if task == "triage" else timeouts.agent_seconds
    change.turn = change.opened_turn = turn = Turn(
        ticket=ticket.id,
        id=turn_id,
        customer=ticket.customer.id,
        customer_email=ticket.customer.email,
        guest=ticket.customer.guest,
        language=ticket.language,
        erasures=ticket.erasures,
        task=task,
        playbook=change.playbook.version if change.playbook else None,
        message=message,
        message_number=number,
        settled_through=ticket.settled_through,
        earlier_actions=ticket.actions,
        declined=ticket.declined,
        trace_id=ids.trace_id(),
        span_id=ids.random_id(),
        reservation=reservation or Reservation(day=change.now.date()),
        claimed_at=change.now,
        deadline=change.now + timedelta(seconds=seconds),
        lease_until=change.now + timedelta(seconds=timeouts.lease_seconds),
        **fields,
    )
    change.update(running_turn=turn_id)
    return turn


def close_turn(change: Change, turn: Turn, outcome: Outcome) -> None:
    """Books the turn's cost and its actions, tells the customer, and frees the lease."""
    turn = with_steps_ended(turn, change.now)
    change.update(running_turn=None, confirming=False, cost=change.ticket.cost + turn.cost)
    more_urgent = turn.triage and handoffs.rank(change, turn.triage)
    receipts = actions.record(change, turn.actions, turn)
    outcome = _final_outcome(turn, outcome, change.ticket)
    if not turn.request and (rest := outcome.draft and outcome.draft.rest):  # Whatever becomes of the draft.
        questions.pass_on(change, turn.questions, Cause(reason=rest.reason, detail=rest.detail))

    published = None
    if turn.for_staff:  # Whatever went wrong, a person already has the ticket.
        if turn.request:
            replies.hold_as_requested(change, outcome, turn)
        elif outcome.kind == "handoff" and (turn.task == "draft" or not questions.WHO_ANSWERS[outcome.reason].crew):
            replies.leave_to_staff(change, outcome, turn)
        if more_urgent:
            handoffs.announce(change, "priority", turn)
        outcome = outcome.but(kind="noted", reason=outcome.reason if turn.task == "draft" else None)
    elif outcome.kind == "reply" and outcome.draft:
        published = replies.send(change, outcome.draft, turn, receipts)
        outcome = _hand_off_the_rest(change, turn, outcome)
    elif outcome.kind == "asked" and outcome.draft:
        published = replies.ask_to_confirm(change, outcome.draft, turn, receipts)
        outcome = _hand_off_the_rest(change, turn, outcome)
    elif outcome.kind == "cancelled" and outcome.draft:
        words = change.notices.lapsed if outcome.lapsed else change.notices.cancelled
        text = actions.naming(words, outcome.draft.pending(change.ticket.actions))
        published = change.say("notice", text, turn=turn.id)
        questions.settle_by_draft(change, turn.questions)
    elif turn.task == "approval" and outcome.kind != "stopped":
        published = replies.hold_again(change, outcome, turn, receipts)
    elif outcome.kind == "stopped":
        published = change.say("notice", change.notices.closed, quiet=True, turn=turn.id, receipts=receipts)
        change.close()
    elif change.ticket.handoff:
        if went_wrong := any(report.state != "done" for report in turn.actions):
            change.renew_handoff()
        replies.leave_to_staff(change, outcome, turn)
        published = handoffs.tell_again(change, turn, receipts, urgent=went_wrong)
    else:
        handoffs.open_handoff(change, Cause.of(outcome))
        replies.leave_to_staff(change, outcome, turn)
        published = handoffs.tell(change, turn, receipts)

    change.turn = change.closed_turn = turn.but(
        state="closed",
        closed_at=change.now,
        draft=None,
        outcome=outcome,
        published=published,
        ticket_status=change.ticket.status,
    )
    change.record(events.TurnClosed, turn=turn, by=None, outcome=outcome.kind)


def _hand_off_the_rest(change: Change, turn: Turn, outcome: Outcome) -> Outcome:
    """After a reply that dealt with only a part. A request for confirmation stays open while a person has the rest."""
    cause = next((each.cause for each in change.ticket.questions if each.number in turn.questions), None)
    if cause is None or cause.reason == "decided":
        return outcome
    if not change.ticket.handoff:
        unconfirmed = change.ticket.unconfirmed
        handoffs.open_handoff(change, cause)
        change.update(unconfirmed=unconfirmed)
        handoffs.tell(change, turn)
    return outcome.but(reason=cause.reason, detail=cause.detail)


def hand_off_now(change: Change, outcome: Outcome) -> None:
    """For a ticket that is with the crew. It revokes the lease of the running turn, and ends that this way instead."""
    if change.ticket.running_turn and change.turn:
        close_turn(change, change.turn, outcome)
    if not change.ticket.handoff:
        handoffs.open_handoff(change, Cause.of(outcome))
        handoffs.tell(change)


def need_a_person(change: Change, outcome: Outcome, about: int | None = None) -> None:
    """`about` is the message that needs one. Without it, this is a question of its own, unless it is open already."""
    cause, ticket = Cause.of(outcome), change.ticket
    if not ticket.handoff:
        hand_off_now(change, outcome)
    elif outcome == ASKED_FOR_PERSON and ticket.cause.reason == "rollout":
        change.say("notice", handoffs.and_when(change, change.notices.handoff))  # They have not been told of one.
    if about:
        questions.pass_on(change, [about], cause)
    elif cause not in (question.cause for question in change.ticket.unanswered):
        questions.ask(change, cause)


def queue_if_needed(change: Change) -> None:
    """For messages that needed a person as they came. The notice is mailed unless none of them may be answered."""
    causes = [question.cause for question in change.ticket.questions if question.cause]
    if causes and not change.ticket.handoff:
        handoffs.open_handoff(change, min(causes, key=lambda cause: cause.quiet))
        handoffs.tell(change)


def mail_failed(change: Change, message: Message, failure: events.MailFailure) -> None:
    """The ticket then waits for staff, as its customer may be waiting for an answer that they will never get."""
    change.record(events.MailFailed, reply=message.number, cause=failure)
    ticket, detail = change.ticket, events.MAIL_FAILURES.get(failure)
    forged_sender = failure == "bounced" and ticket.customer.guest and message.role != "staff" and not ticket.handoff
    if detail and not forged_sender:
        need_a_person(change, Outcome.handoff("mail", detail).but(quiet=True))


def unaffordable(reservation: Reservation | None) -> Outcome:
    if reservation is None:
        return Outcome.handoff("paused", "The crew is paused.")
    whose = {
        "turn_usd": "This turn's budget (budgets.turn_usd)",
        "ticket_usd": "This ticket's budget (budgets.ticket_usd)",
        "customer_day_usd": "This customer's budget for the day (budgets.customer_day_usd)",
        "service_day_usd": "The service's budget for the day (budgets.service_day_usd)",
    }
    if reservation.guest:
        whose["customer_day_usd"] = "This guest's budget for the day (guests.each_day_usd)"
        whose["service_day_usd"] = "The guests' budget for the day (guests.day_usd)"
    return Outcome.handoff("budget", f"{whose[reservation.cap]} has no room for the next model call.")


def crew_failed(failure: Failure = AGENT_LOST) -> Outcome:
    """For a turn that has no outcome of its own."""
    return Outcome.handoff("failure", f"The crew did not answer ({failure.type}).").but(failure=failure)


def gives_up_at(turn: Turn, timeouts: Timeouts) -> datetime:
    """A little after the agent's own deadline, and well before the BFF's."""
    return turn.deadline + timedelta(seconds=min(5, (timeouts.bff_seconds - timeouts.agent_seconds) / 2))


def is_over(turn: Turn, timeouts: Timeouts, now: datetime) -> bool:
    return turn.state in ("finished", "closed") or now >= gives_up_at(turn, timeouts)


def require_no_triage(change: Change) -> None:
    if change.turn and change.turn.for_staff and change.turn.state != "closed":
        raise TriageRunningError(change.turn.id)


def _final_outcome(turn: Turn, outcome: Outcome, ticket: Ticket) -> Outcome:
    """Whoever ends a turn may know less than its steps and its ticket do."""
    draft = outcome.draft or turn.draft or (turn.outcome.draft if turn.outcome else None)
    if outcome.kind == "stopped" and ticket.uncertain_actions and turn.actions:
        return Outcome.handoff("action", "The ticket was closed while an action was running.", draft)
    approved = draft and (draft.review == "approved" or turn.task == "approval" or draft.approved_by_staff)
    if draft is None or turn.for_staff or not approved:
        return outcome.but(draft=draft)
    if outcome.kind == "stopped" and draft.pending(ticket.actions):
        held = replies.send_or_hold(draft, turn.actions)
        return outcome.but(draft=draft) if held.kind == "asked" else held
    if outcome.reason in ("action", "failure") and turn.actions and not draft.pending(ticket.actions):
        return replies.send_or_hold(draft, ticket.actions).but(failure=outcome.failure)
    return outcome.but(draft=draft)


def with_steps_ended(turn: Turn, now: datetime) -> Turn:
    """Ends the steps that are still open, innermost first. A call among them stays unknown."""
    position = max((step.finished or step.opened for step in turn.steps), default=0)
    steps = list(turn.steps)
    for place, step in reversed(list(enumerate(steps))):
        if step.finished is None:
            position += 1
            steps[place] = step.but(status="interrupted", finished=position, ended_at=now)
    return turn.but(steps=tuple(steps))
