"""Mail that opened no ticket. It stays in the bucket until it expires, in case a person wrote it after all."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from support_crew import identities, ids
from support_crew.errors import NotFoundError
from support_crew.record import Record
from support_crew.store import rows
from support_crew.store.files import MAIL, MAIL_DAYS, Files
from support_crew.store.schema import LIST
from support_crew.store.table import StaleError, Table

LISTED, BY_ADDRESS = "SET_ASIDE", "LOOSE#MAIL"
KEPT_FOR = timedelta(days=MAIL_DAYS)
Why = Literal["robot", "spam", "virus", "no_sender"]


class SetAside(Record):
    id: str
    """The name of its object in the bucket."""
    sender: str | None
    subject: str
    text: str
    """Its start."""
    reason: Why
    at: datetime
    ticket: str | None = None
    """The one that staff have put it on."""
    receipt: str
    """What SES said of it, as JSON."""

    @property
    def order(self) -> str:
        return f"{round(self.at.timestamp() * 1000):014}-{self.id}"


def keep(table: Table, mail: SetAside, addresses: Iterable[str]) -> None:
    """Search and erasure find it by any of these addresses."""
    # S3 expires an object at the midnight after its time is up, and may take a while over it.
    gone = mail.at + 2 * KEPT_FOR
    pointers = [rows.bare_row(_pointer(_customer_key(each), MAIL + mail.id), gone) for each in set(addresses)]
    row = rows.bare_row(_key(mail.id), mail.at + KEPT_FOR) | mail.model_dump(mode="json")
    with suppress(StaleError):  # Its notification has come before.
        table.insist(
            table.put_new(row | LIST.entry(LISTED, mail.order)),
            *(table.put(each | {"at": mail.at.isoformat()}) for each in pointers),
        )


def get(table: Table, mail_id: str) -> SetAside:
    if (found := table.get_row(_key(mail_id))) is None:
        raise NotFoundError(f"There is no such mail. One that is set aside is kept for {MAIL_DAYS} days.")
    return SetAside.model_validate(found)


def mark_taken(table: Table, mail_id: str, ticket: str) -> None:
    with suppress(StaleError):  # It has just been erased.
        table.insist(table.set_fields(_key(mail_id), {"ticket": ticket}, "attribute_exists(pk)"))


def page(table: Table, limit: int, cursor: str | None, address: str | None) -> tuple[list[SetAside], str | None]:
    """The latest first."""
    if address is None:
        found: Iterable[rows.Row] = table.query(
            LISTED, index=LIST, between=("0", cursor or "~"), descending=True, page_size=limit + 2
        )
    else:
        theirs = table.get_rows([_key(_id_in(row)) for row in _pointers(table, _customer_key(address))]).values()
        found = sorted(theirs, key=lambda row: row[LIST.sort_key], reverse=True)
    mails = list(islice((m for m in map(SetAside.model_validate, found) if m.order < (cursor or "~")), limit + 1))
    return mails[:limit], mails[limit - 1].order if len(mails) > limit else None


def sent_by(table: Table, customer_key: str) -> list[SetAside]:
    """Not those that only mention the address."""
    found = table.get_rows([_key(_id_in(row)) for row in _pointers(table, customer_key)]).values()
    mails = map(SetAside.model_validate, found)
    return [mail for mail in mails if mail.sender and _customer_key(mail.sender) == customer_key]


def erase(table: Table, files: Files, customer_key: str, until: datetime) -> int:
    old = [row for row in _pointers(table, customer_key) if datetime.fromisoformat(row["at"]) <= until]
    for row in old:
        files.delete(MAIL + _id_in(row))
        table.write(table.delete(_key(_id_in(row))), table.delete(rows.Key.of(row)))
    return len(old)


def _key(mail_id: str) -> rows.Key:
    return rows.Key(f"MAIL#{mail_id}", LISTED)


def _customer_key(address: str) -> str:
    return ids.customer_key(identities.mail_sender(address.strip().lower(), verified=False).id)


def _pointer(customer_key: str, object_key: str = "") -> rows.Key:
    return rows.customer_row_key(customer_key, BY_ADDRESS, object_key)


def _pointers(table: Table, customer_key: str) -> Iterable[rows.Row]:
    first = _pointer(customer_key)
    return table.query(first.pk, prefix=first.sk)


def _id_in(pointer: rows.Row) -> str:
    return str(pointer["sk"]).removeprefix(f"{BY_ADDRESS}#{MAIL}")
