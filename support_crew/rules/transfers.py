"""Which handoffs go to the team's own helpdesk, and what becomes of our ticket once they have.

A ticket leaves the queue only when the helpdesk has all of it. The customer's next message puts it back, as it would
any ticket, until that has been passed on too. So whatever fails, somebody is looking at it.
"""

from support_crew import events
from support_crew.rules.change import Change
from support_crew.tickets import HelpdeskCopy, Ticket, Transfer

STAY_HERE = ("rollout", "takeover", "decided", "mail")
"""The first three are work in our console. The last is a bounce, a virus or a robot, which more mail would not help."""


def belongs_in_helpdesk(ticket: Ticket) -> bool:
    """The helpdesk answers by mail, so it takes a verified address."""
    handoff = ticket.handoff
    if handoff is None or ticket.customer.email is None:
        return False
    return ticket.transferred or not (handoff.reason in STAY_HERE or handoff.assignee or handoff.staff_wrote)


def keep(change: Change, copy: HelpdeskCopy) -> None:
    """It leaves the ticket's time alone, which the customer can see."""
    change.ticket = change.ticket.but(helpdesk_copy=copy)
    if not copy.active and change.ticket.transferred:
        change.update_handoff(transfer=None)


def catch_up(change: Change, copy: HelpdeskCopy, transfer: Transfer) -> None:
    """The helpdesk has everything so far. Staff may have claimed the ticket here while that was on its way."""
    if not belongs_in_helpdesk(change.ticket):
        return
    earlier = change.handoff.transfer
    if earlier != transfer or change.handoff.waiting_since:
        change.update_handoff(transfer=transfer, waiting_since=None, retry_from=None)
    if earlier != transfer:
        change.record(events.TicketTransferred, handoff=change.handoff.id, transfer=transfer)
    if earlier is None:
        change.say("notice", change.notices.transferred, quiet=change.ticket.channel != "email")
    keep(change, copy.but(through=change.ticket.events))
