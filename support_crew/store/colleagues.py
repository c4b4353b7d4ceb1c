"""Who is at the desk, and what each of them should notice. Staff may come from a directory that we cannot list."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from support_crew import ids
from support_crew.errors import NotFoundError
from support_crew.record import Record
from support_crew.rules.change import Change
from support_crew.store import rows
from support_crew.store.table import Table, Write
from support_crew.tickets import User, events

LISTED_FOR = timedelta(days=30)
NEWS_FOR = timedelta(days=14)
MAX_NEWS = 20
ROSTER = "STAFF"


class News(Record):
    """Something that another has done on the reader's ticket."""

    id: str
    ticket: str
    type: Literal["note.added", "ticket.claimed", "ticket.linked", "ticket.merged"]
    by: User | None
    at: datetime


def note_presence(table: Table, staff: User) -> None:
    table.insist(table.put(rows.bare_row(_key(staff.id), table.now() + LISTED_FOR) | staff.model_dump()))


def present(table: Table) -> list[User]:
    return sorted((User.model_validate(row) for row in table.query(ROSTER)), key=lambda each: each.name.casefold())


def named(table: Table, staff_id: str) -> User:
    found = table.get_row(_key(staff_id))
    if found is None or found["id"] != staff_id:
        raise NotFoundError(f"No such colleague has opened the desk in the last {LISTED_FOR.days} days.")
    return User.model_validate(found)


def news_writes(table: Table, change: Change) -> Iterator[Write]:
    if not (assignee := change.ticket.assignee):
        return
    for event in change.events:
        # A ticket that a link has given them has a customer's message, which is news enough.
        given = isinstance(event, events.TicketClaimed) and event.by is not None
        their_own = event.by and event.by.id == assignee.id
        if (given or isinstance(event, events.NoteAdded | events.TicketLinked | events.TicketMerged)) and not their_own:
            key = rows.Key(_inbox(assignee), f"{rows.sortable(event.at)}#{event.id}")
            fields = event.model_dump(mode="json", include=set(News.model_fields)) | {"id": key.sk}
            yield table.put(rows.bare_row(key, event.at + NEWS_FOR) | fields)


def news(table: Table, staff: User) -> list[News]:
    """What they have not read, the latest first."""
    found = table.query(_inbox(staff), descending=True, page_size=MAX_NEWS)
    return list(map(News.model_validate, islice(found, MAX_NEWS)))


def mark_read(table: Table, staff: User, news_ids: Iterable[str]) -> None:
    """It expires them, as the API may delete nothing."""
    table.insist(*(table.put(rows.bare_row(rows.Key(_inbox(staff), each), table.now())) for each in set(news_ids)))


def _key(staff_id: str) -> rows.Key:
    return rows.Key(ROSTER, ids.customer_key(staff_id))


def _inbox(staff: User) -> str:
    return f"NEWS#{ids.customer_key(staff.id)}"
