"""How a later mail finds the ticket of a customer's earlier one: by its Message-ID, or for a while by its subject."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from support_crew import ids
from support_crew.report.listings import MailId
from support_crew.store import rows
from support_crew.store.schema import OWNER
from support_crew.store.table import StaleError, Table, Write
from support_crew.tickets import Message, User

SOON = timedelta(hours=24)


def with_message_ids(table: Table, message_ids: Iterable[str]) -> Iterator[str]:
    """Anybody can give their mail any id, so there may be several tickets for one."""
    for each in message_ids:
        yield from (row["ticket"] for row in table.query(_id_key(each), index=OWNER, descending=True))


def on_topic(table: Table, sender: User, topic: str) -> str | None:
    return (table.get_row(_topic_key(sender, topic)) or {}).get("ticket")


def note_message_id(table: Table, message: Message, message_id: str) -> Write:
    return table.put(MailId(ticket=message.ticket, number=message.number, at=message.at, key=_id_key(message_id)))


def note_topic(table: Table, message: Message, sender: User, topic: str, was: str | None) -> Write:
    """Raises StaleError if another mail on the topic has found a ticket since `was` was read."""
    if on_topic(table, sender, topic) != was:
        raise StaleError([])
    row = rows.bare_row(_topic_key(sender, topic), message.at + SOON) | {"ticket": message.ticket}
    unchanged = "attribute_not_exists(pk) OR expires <= :now OR ticket = :was"
    return table.put(row, unchanged, now=int(table.now().timestamp()), was=was or "")


def _id_key(message_id: str) -> str:
    return ids.digest("received", message_id)


def _topic_key(sender: User, topic: str) -> rows.Key:
    return rows.customer_row_key(ids.customer_key(sender.id), "TOPIC", ids.digest(topic))
