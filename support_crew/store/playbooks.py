"""The playbook's versions, which never change once they are published.

One small row names the latest and repeats its switches, and is read in the request that reads a turn's budgets. Whether
the crew is paused is a row of its own, so that a pause needs nothing else to be readable.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from pydantic import ValidationError

from support_crew.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from support_crew.playbook import Current, Playbook, Switches, difference
from support_crew.record import Record
from support_crew.store import audit
from support_crew.store.formats import FORMAT
from support_crew.store.rows import PAUSE_KEY, Key, Row, bare_row
from support_crew.store.schema import EXPIRY_ATTRIBUTE
from support_crew.store.table import StaleError, Table, attempts
from support_crew.tickets import User

PARTITION = "PLAYBOOK"
CURRENT_KEY, VECTORS_KEY = Key(PARTITION, "CURRENT"), Key(PARTITION, "VECTORS")
KEYS = (CURRENT_KEY, PAUSE_KEY)
PAUSE, NOTICE = {"paused", "pause_message"}, {"notice", "notice_until"}
NOTICE_LASTS = timedelta(days=1)
LONGEST_NOTICE = timedelta(days=30)

S = TypeVar("S", bound=Switches)


class UnreadableError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The playbook cannot be read, so messages go to people. Restore an earlier version.")


class Version(Record):
    version: int
    by: str
    at: datetime
    parts: list[str]
    """Those in which it differs from the version before."""
    restores: int | None = None


def current_among(table: Table, found: dict[Key, Row]) -> Current:
    """From rows that were read with `KEYS`. If it cannot be understood, the crew is paused."""
    try:
        return _current(found).model_copy(update={"paused": _is_paused(table, found)})
    except UnreadableError:
        return Current(paused=True)


def current(table: Table) -> Current:
    return current_among(table, table.get_rows(KEYS))


def latest(table: Table) -> tuple[int, Playbook]:
    found = table.get_rows(KEYS)
    number = _current(found).version
    return number, read(table, number).model_copy(update={"paused": _is_paused(table, found)})


def read(table: Table, version: int) -> Playbook:
    return among(table.get_rows([version_key(version)]), version)


def among(found: dict[Key, Row], version: int) -> Playbook:
    return _content(Playbook, found.get(version_key(version), {})) if version else Playbook()


def version_key(version: int) -> Key:
    return Key(PARTITION, f"VERSION#{version:08}")


def history(table: Table, before: int | None, at_once: int) -> Iterator[Version]:
    """The latest first. Each has a small row of its own, so that the list does not read every version's answers."""
    between = (_entry_key(0).sk, _entry_key(before - 1).sk if before else "ENTRY#~")
    return map(Version.model_validate, table.query(PARTITION, between=between, descending=True, page_size=at_once))


def require_version(table: Table, version: int) -> None:
    if version > _standing(table)[0]:
        raise NotFoundError(f"The playbook has no version {version}.")


def changed(table: Table, playbook: Playbook, parts: Playbook) -> Playbook:
    """With the parts that were given in `parts`. What is already published is not judged again."""
    given, now = {name: getattr(parts, name) for name in parts.model_fields_set & {*Playbook.model_fields}}, table.now()
    resumes = playbook.paused and given.get("paused") is False  # Its words may be untrue of the next pause.
    fields: dict[str, Any] = dict(playbook) | ({"pause_message": None} if resumes else {}) | given
    fields |= {name: fields[name] or None for name in ("notice", "pause_message")}
    fields["category_guidance"] = {name: own for name, own in fields["category_guidance"].items() if own}
    until = given.get("notice_until")
    if not fields["notice"]:
        until = None
    elif until is None and given.keys() & {"notice", "notice_until"}:
        until = playbook.notice_until if playbook.notice_at(now) else now.replace(microsecond=0) + NOTICE_LASTS
    elif until is None:
        until = playbook.notice_until
    elif (fields["notice"], until) != (playbook.notice, playbook.notice_until) and not (
        now < until <= now + LONGEST_NOTICE
    ):
        raise InvalidError(f"notice_until: give a time in the next {LONGEST_NOTICE.days} days.")
    known = table.settings.categories
    for part in ("category_modes", "category_guidance"):
        if unknown := fields[part].keys() - known.keys() - getattr(playbook, part).keys():
            raise InvalidError(f"{part}: there is no category {min(unknown)}. There are {', '.join(known)}.")
    try:
        return Playbook.model_validate(fields | {"notice_until": until and until.astimezone(UTC)})
    except ValidationError as error:  # Each part may be within the limits, and the whole not.
        raise InvalidError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def publish(table: Table, by: User, base: int, parts: Playbook) -> int:
    """Returns the latest version, which is `base` if nothing changes."""
    number, before = latest(table)
    _require_latest(base, number)
    after = changed(table, before, parts)
    return number if after.model_dump() == before.model_dump() else _store(table, by, number, before, after)


def restore(table: Table, by: User, version: int, base: int | None = None, *, keep_notice: bool = False) -> int:
    """As a new version. It leaves the pause as it is, and works when the latest cannot be read."""
    require_version(table, version)
    number, paused = _standing(table)
    _require_latest(number if base is None else base, number)
    earlier, before, readable = read(table, version), Playbook(paused=paused), False
    with suppress(UnreadableError):
        before, readable = latest(table)[1], True
    after = earlier.model_copy(update=before.model_dump(include=PAUSE | NOTICE if keep_notice else PAUSE))
    if readable and after.model_dump() == before.model_dump():
        return number
    return _store(table, by, number, before, after, restores=version)


def set_paused(table: Table, by: User, paused: bool) -> bool:
    """For an operator, whatever the latest version is. Says whether that changed anything."""
    for _ in attempts():
        number, was_paused = _standing(table)
        try:
            publish(table, by, number, Playbook(paused=paused))
        except ConflictError:
            continue
        except UnreadableError:
            if not paused:
                raise
            table.write(table.put(bare_row(PAUSE_KEY)), audit.entry(table, "crew.paused", by))
        break
    if not paused:  # A stage that is still on 0.2.0 takes even an expired row for a pause.
        with suppress(StaleError):
            table.write(table.delete(PAUSE_KEY, f"attribute_exists({EXPIRY_ATTRIBUTE})"))
    return was_paused != paused


def _store(table: Table, by: User, base: int, before: Playbook, after: Playbook, restores: int | None = None) -> int:
    number, now = base + 1, table.now()
    parts = list(dict.fromkeys(edit.part for edit in difference(before, after)))
    entry = Version(version=number, by=by.name, at=now, parts=parts, restores=restores)
    head = Current(version=number, **after.model_dump(include={*Switches.model_fields}))
    writes = [
        table.put(
            bare_row(CURRENT_KEY) | {"revision": number, "content": head.model_dump_json()},
            "attribute_not_exists(pk) OR revision = :base",
            base=base,
        ),
        table.put(bare_row(version_key(number)) | {"content": after.model_dump_json()}),
        table.put(bare_row(_entry_key(number)) | entry.model_dump(mode="json")),
    ]
    if after.paused != before.paused:  # The BFF's role may not delete, so a pause ends by expiring.
        writes.append(table.put(bare_row(PAUSE_KEY, None if after.paused else now - timedelta(days=1))))
        writes.append(audit.entry(table, "crew.paused" if after.paused else "crew.resumed", by, version=number))
    if restores is not None:
        writes.append(audit.entry(table, "playbook.restored", by, version=number, restores=restores))
    elif after.paused == before.paused or after.model_dump(exclude=PAUSE) != before.model_dump(exclude=PAUSE):
        writes.append(audit.entry(table, "playbook.published", by, version=number, parts=", ".join(parts)))
    try:
        table.write(*writes)
    except StaleError:
        raise ConflictError("Somebody else has just published. Read the playbook again.") from None
    return number


def _current(found: dict[Key, Row]) -> Current:
    return _content(Current, found[CURRENT_KEY]) if CURRENT_KEY in found else Current()


def _standing(table: Table) -> tuple[int, bool]:
    """The latest version's number and whether the crew is paused, even if that version cannot be read."""
    found = table.get_rows(KEYS)
    return int(found.get(CURRENT_KEY, {}).get("revision", 0)), _is_paused(table, found)


def _is_paused(table: Table, found: dict[Key, Row]) -> bool:
    return PAUSE_KEY in found and table.is_live(found[PAUSE_KEY])


def _require_latest(base: int, number: int) -> None:
    if base != number:
        raise ConflictError(f"The latest version is {number}, and not {base}. Read the playbook again.")


def _entry_key(version: int) -> Key:
    return Key(PARTITION, f"ENTRY#{version:08}")


def _content(kind: type[S], row: Row) -> S:
    with suppress(ValidationError):
        if row.get("format", FORMAT) <= FORMAT:
            return kind.model_validate_json(row.get("content", ""))
    raise UnreadableError
