"""Pages through a list of tickets."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from pydantic import Field, TypeAdapter

from support_crew.errors import InvalidError
from support_crew.record import Record
from support_crew.store import rows
from support_crew.store.schema import Index
from support_crew.store.table import Table
from support_crew.tickets import Ticket

MAX_EXAMINED = 1_000
"""A filter that few tickets meet gives a short page and a cursor, so that no request reads a whole list."""
FILTERED_AT_ONCE = 30

Page = tuple[list[Ticket], str | None]
_KeyPart = Annotated[str, Field(pattern=r"^[\w#:.-]{1,100}$")]
_CURSOR = TypeAdapter(tuple[_KeyPart, _KeyPart, _KeyPart])


class Wanted(Record):
    """Each field that is set narrows a list."""

    assignee: str | None = None
    unclaimed: bool = False
    waiting: bool = False
    reason: str | None = None
    category: str | None = None
    rated_down: bool = False

    def takes(self, ticket: Ticket) -> bool:
        assignee = ticket.assignee.id if ticket.assignee else None
        reasons = (ticket.handoff and ticket.cause.reason, *(cause.reason for cause in ticket.causes))
        return (
            self.assignee in (None, assignee)
            and not (self.unclaimed and (assignee or not ticket.queued))
            and not (self.waiting and not ticket.needs)
            and self.reason in (None, *reasons)
            and self.category in (None, ticket.category)
            and not (self.rated_down and not ticket.rated_down)
        )


ALL = Wanted()


@dataclass(frozen=True)
class TicketList:
    """A partition of an index, whose rows are tickets or are stored with one."""

    index: Index
    partition: str
    descending: bool = False
    prefix: str | None = None

    def page(self, table: Table, limit: int, cursor: str | None = None, wanted: Wanted = ALL) -> Page:
        at_once = limit + 1 if wanted == ALL else max(limit + 1, FILTERED_AT_ONCE)
        found: dict[str, Ticket] = {}
        last: rows.Row = {}
        for examined, (row, ticket) in enumerate(self.entries(table, at_once, self._position(cursor))):
            taken = ticket is not None and ticket.id not in found and wanted.takes(ticket)
            if examined == MAX_EXAMINED or (taken and len(found) == limit):
                position = _CURSOR.dump_json((last["pk"], last["sk"], last[self.index.sort_key]))
                return list(found.values()), base64.urlsafe_b64encode(position).decode().rstrip("=")
            if ticket and taken:
                found[ticket.id] = ticket
            last = row
        return list(found.values()), None

    def entries(
        self, table: Table, at_once: int = 100, after: rows.Row | None = None
    ) -> Iterator[tuple[rows.Row, Ticket | None]]:
        """Each row with its ticket, unless that has expired."""
        listed = table.query(
            self.partition,
            index=self.index,
            prefix=self.prefix,
            descending=self.descending,
            page_size=at_once,
            after=after,
        )
        while chunk := list(islice(listed, at_once)):
            keys = [rows.Key.of(row)._replace(sk="TICKET") for row in chunk]
            own = {rows.Key.of(row): row for row in chunk}
            own |= table.get_rows(list(set(keys) - own.keys()))
            for row, key in zip(chunk, keys, strict=True):
                yield row, rows.from_row(Ticket, own[key]) if key in own else None

    def _position(self, cursor: str | None) -> rows.Row | None:
        """A cursor holds only a position. The partition, which says whose tickets these are, comes from the token."""
        if not cursor:
            return None
        try:
            *key, order = _CURSOR.validate_json(base64.urlsafe_b64decode(f"{cursor}=="))
        except ValueError:
            order = ""
        if not order or not order.startswith(self.prefix or ""):
            raise InvalidError("cursor: this is not one that the list gave out.")
        return rows.Key(*key)._asdict() | self.index.entry(self.partition, order)
