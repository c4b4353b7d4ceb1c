"""The way in for every channel but the chat: `arrive` stores a message, and the worker later calls `next_turn`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

from support_crew import ids
from support_crew.channels import CHANNELS
from support_crew.errors import ConflictError
from support_crew.rules import links
from support_crew.rules import messages as rules
from support_crew.rules.change import Change
from support_crew.store import budgets, reads, rows, turns
from support_crew.store.commit import apply, change_to
from support_crew.store.table import Table, Write, tally
from support_crew.tickets import Cause, Incoming, LinkReason, Message, Outcome, Turn, User

LOOPING = "More than {} mails like this have come from this sender or their domain today (email.replies_per_day)."
MAYBE_FORGED = "More than {} new mails today have not proved their sender (email.unverified_per_day)."


class Arrival(NamedTuple):
    id: str
    """The channel's own, by which a message that comes again is known."""
    customer: User
    ticket: str
    message: Incoming
    handoff: Outcome | None = None
    """Why it goes straight to a person."""
    contact: str | None = None
    addresses: tuple[str, ...] = ()
    """Without a `contact`, those among which staff must choose before anything is mailed."""
    counted_as: str | None = None
    """Whose daily mails it counts towards, if not its customer's."""
    related: Mapping[str, LinkReason] = {}
    """Other tickets that it may be about."""


def arrive(table: Table, arrival: Arrival, with_it: Callable[[Message], Iterable[Write]] = lambda _: ()) -> int:
    """Returns the message's number, which is the same however often it comes. `with_it` keeps what else it needs."""
    customer, incoming = arrival.customer, turns.masked(arrival.message)
    used_id, content, number = rows.arrival_key(arrival.ticket, arrival.id), ids.digest(incoming.text), 0
    open_to_robots = CHANNELS[incoming.channel].open_to_robots

    def decide(also: list[Write]) -> Change:
        nonlocal number
        now, cause = table.now(), Cause.of(arrival.handoff) if arrival.handoff else None
        keys = [used_id, budgets.message_count_key(customer.id, now)]
        change, found = turns.change_for_message(table, customer, arrival.ticket, incoming, now, keys)
        # The rows are not read at one instant, so the ticket may have the message while its marker was not there yet.
        if change.before and (earlier := found.get(used_id) or table.get_row(used_id)):
            if earlier["content"] != content and not open_to_robots:  # There, the id is made from the content.
                raise ConflictError("This id was already used for a different message. Choose a new id.")
            number = int(earlier["number"])
            return change
        if not open_to_robots:
            also.append(budgets.count_message(table, found, customer.id, now))
        elif limit := count_mail(table, change, arrival.counted_as or customer.id, also):
            cause = Cause(reason="mail", detail=f"{limit} {cause.detail}" if cause else limit, quiet=True)
        if arrival.contact:
            change.update(contact=arrival.contact)
        if arrival.addresses:
            change.update(addresses=arrival.addresses)
        about = reads.about(table, change.ticket, arrival.related)
        number = (message := rules.arrive(change, incoming, cause)).number
        if about:
            change.turn = reads.running_turn(table, change.ticket)
            links.connect(change, message, about)
        also.append(table.put(rows.bare_row(used_id) | {"number": number, "content": content}))
        also += with_it(message)
        return change

    apply(table, decide)
    return number


def count_mail(table: Table, change: Change, sender: str, also: list[Write]) -> str:
    """Says which limit it is past, if any. A mail cannot be told to wait, so a limit only stops the answers."""
    email, day = table.settings.email, change.now.date()
    limits = [(budgets.day_key(sender, "MAILS", day), email.replies_per_day, LOOPING)]
    # Whoever continues a ticket has had a mail of ours, and a helpdesk turns away forged mail by itself.
    if change.ticket.customer.guest and change.before is None and not change.ticket.began_in_helpdesk:
        limits.append((rows.Key(f"UNVERIFIED#{day}", "MAILS"), email.unverified_per_day, MAYBE_FORGED))
    counted = table.get_rows([key for key, _, _ in limits])
    for key, limit, detail in limits:
        if tally(counted, key) >= limit:
            return detail.format(limit)
        also.append(table.add(key, 1, cap=limit, expires=budgets.expiry(day)))
    return ""


def ticket_with(table: Table, ticket_ids: Iterable[str], arrival_ids: Iterable[str]) -> str | None:
    """The one of these tickets that has a message under any of these ids."""
    keys = {rows.arrival_key(ticket, arrival): ticket for ticket, arrival in product(ticket_ids, arrival_ids)}
    return next((keys[key] for key in table.get_rows(list(keys))), None)


def next_turn(table: Table, ticket_id: str) -> Turn | None:
    """The turn that has to end before all that has arrived is answered: the running one, or else a new one."""

    def decide(also: list[Write]) -> Change:
        ticket = turns.close_if_over(table, reads.ticket(table, reads.OPERATOR, ticket_id))
        change = change_to(table, ticket)
        if (unread := [each for each in ticket.questions if each.unread]) and not ticket.running_turn:
            reserve = partial(budgets.read_and_reserve, table, change, also)
            rules.answer(change, reads.asked(table, ticket, unread), reserve)
        return change

    turn = apply(table, decide).turn
    return turn if turn and turn.state != "closed" else None
