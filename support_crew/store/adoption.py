"""Gives a guest's tickets and files to the account that they have signed in to.

One transaction ends the guest's token and names the account. Everything after it can be repeated, by the same request
and by the sweeper, which finishes an adoption that was cut short and then deletes the guest's copies of the files.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from support_crew import identities, ids
from support_crew.errors import ConflictError, NotFoundError
from support_crew.record import Record
from support_crew.rules.change import Change
from support_crew.store import guests, orphaned_files, reads, rows
from support_crew.store.commit import apply
from support_crew.store.files import Files
from support_crew.store.schema import DUE, OWNER
from support_crew.store.table import StaleError, Table, Write
from support_crew.tickets import User, events

UNFINISHED = "ADOPTIONS"


class Adoption(Record):
    guest: str
    customer: User
    erasures: int
    """How often the customer had been erased. A later erasure also takes the tickets that have yet to move."""
    at: datetime


def adopt(table: Table, files: Files, customer: User, token: str) -> None:
    """The first account to ask gets the guest, and may ask again."""
    guest, account = identities.chat_guest(token).id, ids.customer_key(customer.id)
    if table.settings.guests.enabled:
        erasures = table.count(rows.erasures_key(account))
        asked = Adoption(guest=guest, customer=customer, erasures=erasures, at=table.now())
        work = {"adoption": asked.model_dump(mode="json")} | DUE.entry(UNFINISHED, rows.sortable(asked.at))
        with suppress(StaleError):
            table.insist(guests.ending(table, token), table.put(_mark(table, guest, account) | work))
    if (mark := table.get_row(_key(guest))) is None:
        raise NotFoundError("token: this guest token has expired, was revoked, or was never given out.")
    if mark["account"] != account:
        raise ConflictError("token: this guest has already signed in to another account.")
    if "adoption" in mark:
        _move(table, files, Adoption.model_validate(mark["adoption"]))
        files.copy_uploads(ids.customer_key(guest), account)  # For a message that has yet to be sent.


def unfinished(table: Table) -> Iterator[Adoption]:
    marks = table.get_rows([rows.Key.of(row) for row in table.query(UNFINISHED, index=DUE)])
    return (Adoption.model_validate(mark["adoption"]) for mark in marks.values() if "adoption" in mark)


def finish(table: Table, files: Files, adoption: Adoption) -> None:
    """Until a lease has passed, a request or a turn of the guest's may still open a ticket or read a file."""
    guest, now = adoption.guest, table.now()
    if _move(table, files, adoption) and now > adoption.at + timedelta(seconds=table.settings.timeouts.lease_seconds):
        files.erase(ids.customer_key(guest), now)
        table.write(table.put(_mark(table, guest, ids.customer_key(adoption.customer.id))))


def _move(table: Table, files: Files, adoption: Adoption) -> bool:
    """Says whether every ticket has moved."""
    guest_key, customer, all_moved = ids.customer_key(adoption.guest), adoption.customer.id, True
    for row in table.query(guest_key, index=OWNER, prefix="TICKET#"):
        with suppress(NotFoundError):  # It has just expired, or been erased.
            all_moved &= _move_ticket(table, files, adoption, row["id"])
    for row in table.query(guest_key, index=OWNER, prefix="COST#"):
        theirs = {"customer": customer, OWNER.partition_key: ids.customer_key(customer)}
        with suppress(StaleError):  # An erasure has just taken the name off it.
            table.update(rows.Key.of(row), theirs, "#customer = :guest", guest=adoption.guest)
    return all_moved


def _move_ticket(table: Table, files: Files, adoption: Adoption, ticket_id: str) -> bool:
    guest, customer = adoption.guest, adoption.customer

    def decide(_: list[Write]) -> Change:
        ticket = reads.ticket(table, reads.OPERATOR, ticket_id)
        change = Change(ticket, table.settings, table.now(), by=customer)
        # Mail from the address that the guest left proves nothing, so it must not be answered with the account's tools.
        if ticket.customer.id != guest or any(question.unread for question in ticket.questions):
            return change
        orphaned_files.note_folder(table, customer.id, ticket_id)
        files.copy_ticket(ids.customer_key(guest), ids.customer_key(customer.id), ticket_id)
        # It keeps its time, and so its place in lists and the day on which it expires.
        change.ticket = ticket.but(
            customer=customer,
            erasures=adoption.erasures,
            adopted_from=guest,
            guest_messages=ticket.messages,
            contact=None,
            addresses=(),
            channel="chat",
            thread=None,
        )
        change.record(events.TicketAdopted)
        return change

    return apply(table, decide).ticket.customer.id != guest


def _mark(table: Table, guest: str, account: str) -> rows.Row:
    """All that is left of a finished adoption, by which a repeat is known."""
    return rows.bare_row(_key(guest), table.now() + table.retention) | {"account": account}


def _key(guest: str) -> rows.Key:
    return rows.customer_row_key(ids.customer_key(guest), "ADOPTED")
