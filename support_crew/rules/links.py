"""Tickets that may be one problem. A link is for staff, and gives neither customer anything of the other's."""

from collections.abc import Sequence

from support_crew.rules import questions, turns
from support_crew.rules.change import Change
from support_crew.tickets import MAX_MESSAGES, Cause, Link, LinkReason, Message, Outcome, Source, Ticket, events

About = Sequence[tuple[Ticket, LinkReason]]
"""The other tickets that a message may be about, and why."""
MAX_LINKS = 20
MAX_TOLD = 3
"""Of the tickets that one message may be about. They all change in its transaction."""
FROM_THE_OTHER_SIDE: dict[LinkReason, LinkReason] = {"reply_to": "reply_from", "earlier": "later", "merged": "merged"}


def link(change: Change, other: Change, why: LinkReason) -> None:
    for one, two, reason in ((change, other, why), (other, change, FROM_THE_OTHER_SIDE[why])):
        if why == "merged" or all(each.id != two.ticket.id for each in one.ticket.related):
            kept = [each for each in one.ticket.related if each.id != two.ticket.id]
            one.update(related=(*kept, Link(id=two.ticket.id, why=reason))[-MAX_LINKS:])
    change.beside.append(other)


def connect(change: Change, message: Message, about: About) -> None:
    """Each of them gets a notice that points to the message, so that staff cannot act there without seeing it."""
    about = sorted(about, key=lambda each: each[0].handoff is None)[:MAX_TOLD]
    for ticket, why in about:
        other = Change(ticket, change.settings, change.now)
        link(change, other, why)
        if ticket.status != "closed" and ticket.messages < MAX_MESSAGES:
            other.say("notice", other.notices.related, quiet=True, related=Source.of(message))
        other.record(events.TicketLinked, other=change.ticket.id)
    # Once staff have had this ticket and handed it back, they have found that it stands alone.
    if about and about[0][0].handoff and not change.ticket.handoffs:
        _to_the_same_people(change, message, about[0][0])


def _to_the_same_people(change: Change, message: Message, theirs: Ticket) -> None:
    quiet = any(each.cause and each.cause.quiet for each in change.ticket.questions)
    outcome = Outcome.handoff("related", f"It may belong with ticket {theirs.id}, which was with a person.")
    turns.hand_off_now(change, outcome.but(quiet=quiet))
    if theirs.transferred:  # The helpdesk is given only what has a cause.
        questions.pass_on(change, [message.number], Cause.of(outcome))
    if theirs.assignee:
        change.assign(theirs.assignee)
