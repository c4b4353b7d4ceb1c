"""The DynamoDB calls, with botocore's errors translated into ours."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import boto3
from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from support_crew import record
from support_crew.errors import InternalError, UnavailableError
from support_crew.settings.schema import Settings
from support_crew.store.formats import FORMAT
from support_crew.store.rows import Key, R, Row, Stored, from_row, is_live, to_row
from support_crew.store.schema import EXPIRY_ATTRIBUTE, PARTITION_KEY, SORT_KEY, Index

Write = dict[str, dict[str, Any]]
"""One element of a transaction, with plain Python values."""

CONFIG = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard"}, max_pool_connections=50)
ATTEMPTS = 8
BUSY = "The ticket store did not answer. Try again."


class StaleError(InternalError):
    """A write's condition did not hold."""

    def __init__(self, positions: list[int]) -> None:
        super().__init__()
        self.positions = positions


def attempts() -> Iterator[None]:
    """Paces the tries of an optimistic write. Running out of them is an error."""
    for attempt in range(ATTEMPTS):
        yield
        time.sleep(secrets.SystemRandom().uniform(0, min(0.02 * 2**attempt, 1)))
    raise UnavailableError(BUSY)


class Table:
    def __init__(
        self, session: boto3.Session, name: str, settings: Settings, clock: Callable[[], datetime] = record.now
    ) -> None:
        self.client = session.client("dynamodb", config=CONFIG)
        self.name = name
        self.settings = settings
        self.now = clock
        self.retention = timedelta(days=settings.privacy.transcript_days)

    def get(self, kind: type[R], key: Key) -> R | None:
        item = self._call("get_item", TableName=self.name, Key=_encode(key._asdict()), ConsistentRead=True).get("Item")
        return from_row(kind, row) if item and self.is_live(row := _decode(item)) else None

    def get_row(self, key: Key) -> Row | None:
        return self.get_rows([key]).get(key)

    def count(self, key: Key) -> int:
        return int(tally(self.get_rows([key]), key))

    def get_rows(self, keys: Sequence[Key], *, expired_too: bool = False) -> dict[Key, Row]:
        rows: list[Row] = []
        for start in range(0, len(keys), 100):
            wanted = [_encode(key._asdict()) for key in keys[start : start + 100]]
            request = {self.name: {"Keys": wanted, "ConsistentRead": True}}
            for _ in attempts():
                response = self._call("batch_get_item", RequestItems=request)
                rows += map(_decode, response["Responses"].get(self.name, ()))
                if not (request := response.get("UnprocessedKeys", {})):
                    break
        return {Key.of(row): row for row in rows if expired_too or self.is_live(row)}

    def query(
        self,
        partition: str,
        *,
        index: Index | None = None,
        between: tuple[str, str] | None = None,
        prefix: str | None = None,
        descending: bool = False,
        page_size: int | None = None,
        after: Row | None = None,
        expired_too: bool = False,
    ) -> Iterator[Row]:
        """Fetches each page only when it is reached."""
        between = (prefix, f"{prefix}~") if prefix else between
        partition_key, sort_key = (index.partition_key, index.sort_key) if index else (PARTITION_KEY, SORT_KEY)
        bounds = {":low": between[0], ":high": between[1]} if between else {}
        request = {
            "TableName": self.name,
            "KeyConditionExpression": f"{partition_key} = :pk"
            + f" AND {sort_key} BETWEEN :low AND :high" * bool(bounds),
            "ExpressionAttributeValues": _encode({":pk": partition, **bounds}),
            "ScanIndexForward": not descending,
            **({"IndexName": index.name} if index else {"ConsistentRead": True}),
            **({"Limit": page_size} if page_size else {}),
        }
        start = after and _encode(after)
        while True:
            page = self._call("query", **request, **({"ExclusiveStartKey": start} if start else {}))
            yield from (row for row in map(_decode, page["Items"]) if expired_too or self.is_live(row))
            if not (start := page.get("LastEvaluatedKey")):
                return

    def partition(self, name: str) -> dict[Key, Row]:
        """All its rows, the expired ones too."""
        return {Key.of(row): row for row in self.query(name, expired_too=True)}

    def is_live(self, row: Row) -> bool:
        return is_live(row, self.now(), self.retention)

    def put(self, item: Stored | Row, condition: str | None = None, **values: object) -> Write:
        row = item if isinstance(item, dict) else to_row(item)
        return {"Put": {"Item": row, **_expression(condition, values)}}

    def put_new(self, item: Stored | Row) -> Write:
        return self.put(
            item, f"attribute_not_exists(pk) OR {EXPIRY_ATTRIBUTE} <= :now", now=int(self.now().timestamp())
        )

    def add(
        self, key: Key, amount: Decimal | int, *, cap: Decimal | int | None = None, expires: datetime | None = None
    ) -> Write:
        """Adds to a counter. With a cap, which `amount` alone must be within, only if the sum stays within it."""
        update, values = "ADD tally :amount SET #format = :format", dict[str, object](amount=amount, format=FORMAT)
        if expires:
            update, values["expires"] = f"{update}, {EXPIRY_ATTRIBUTE} = :expires", int(expires.timestamp())
        condition = None
        if cap is not None:
            condition, values["room"] = "attribute_not_exists(tally) OR tally <= :room", cap - amount
        return {
            "Update": {
                "Key": key._asdict(),
                "UpdateExpression": update,
                "ExpressionAttributeNames": {"#format": "format"},
                **_expression(condition, values),
            }
        }

    def add_each(self, key: Key, amounts: dict[str, Decimal]) -> Write:
        names = {f"#n{place}": name for place, name in enumerate(amounts)}
        values = {f":n{place}": amount for place, amount in enumerate(amounts.values())}
        added = ", ".join(map(" ".join, zip(names, values, strict=True)))
        update = {
            "UpdateExpression": f"ADD {added} SET #format = :format",
            "ExpressionAttributeNames": names | {"#format": "format"},
            "ExpressionAttributeValues": values | {":format": FORMAT},
        }
        return {"Update": {"Key": key._asdict(), **update}}

    def set_fields(self, key: Key, fields: Row, condition: str | None = None, **values: object) -> Write:
        """The condition knows each field as `#name` and `:name`."""
        update = _expression(condition, fields | values) | {
            "UpdateExpression": "SET " + ", ".join(f"#{name} = :{name}" for name in fields),
            "ExpressionAttributeNames": {f"#{name}": name for name in fields},
        }
        return {"Update": {"Key": key._asdict(), **update}}

    def delete(self, key: Key, condition: str | None = None, **values: object) -> Write:
        return {"Delete": {"Key": key._asdict(), **_expression(condition, values)}}

    def remove_expiry(self, key: Key) -> Write:
        removal = {"UpdateExpression": f"REMOVE {EXPIRY_ATTRIBUTE}", "ConditionExpression": "attribute_exists(pk)"}
        return {"Update": {"Key": key._asdict(), **removal}}

    def delete_batch(self, keys: Sequence[Key]) -> None:
        """At most 25, and not all or nothing."""
        request = {self.name: [{"DeleteRequest": {"Key": _encode(key._asdict())}} for key in keys]}
        for _ in attempts():
            if not (request := self._call("batch_write_item", RequestItems=request).get("UnprocessedItems", {})):
                break

    def write(self, *writes: Write) -> None:
        """All or nothing. Raises StaleError if a condition failed; after UnavailableError, either may have happened."""
        encoded = [{verb: self._addressed(body) for verb, body in write.items()} for write in writes]
        if len(encoded) > 1:
            self._call("transact_write_items", TransactItems=encoded)
        else:
            [(verb, body)] = encoded[0].items()
            self._call(f"{verb.lower()}_item", **body)

    def insist(self, *writes: Write) -> None:
        """Writes until DynamoDB answers. After a lost answer, StaleError may mean that the first try went through."""
        for _ in attempts():
            with suppress(UnavailableError):
                self.write(*writes)
                break

    def update(self, key: Key, fields: Row, condition: str, **values: object) -> Row:
        """Sets attributes, and returns the whole row."""
        body = self.set_fields(key, fields, condition, **values)["Update"]
        return _decode(self._call("update_item", **self._addressed(body), ReturnValues="ALL_NEW")["Attributes"])

    def _addressed(self, body: dict[str, Any]) -> dict[str, Any]:
        typed = ("Item", "Key", "ExpressionAttributeValues")
        encoded = {name: _encode(part) if name in typed else part for name, part in body.items()}
        return encoded | {"TableName": self.name}

    def _call(self, operation: str, **request: Any) -> dict[str, Any]:
        try:
            response: dict[str, Any] = getattr(self.client, operation)(**request)
        except ClientError as error:
            if error.response["Error"]["Code"] == "ConditionalCheckFailedException":
                raise StaleError([0]) from None
            reasons = enumerate(error.response.get("CancellationReasons", ()))
            if failed := [position for position, reason in reasons if reason.get("Code") == "ConditionalCheckFailed"]:
                raise StaleError(failed) from None
            raise UnavailableError(BUSY) from error
        except BotoCoreError as error:
            raise UnavailableError(BUSY) from error
        return response


def tally(rows: dict[Key, Row], key: Key) -> Decimal:
    return Decimal(rows.get(key, {}).get("tally", 0))


def _expression(condition: str | None, values: dict[str, object]) -> dict[str, Any]:
    parts = {
        "ConditionExpression": condition,
        "ExpressionAttributeValues": {f":{name}": value for name, value in values.items()},
        "ExpressionAttributeNames": {"#state": "state"} if "#state" in (condition or "") else None,
    }
    return {name: part for name, part in parts.items() if part}


def _encode(row: Row) -> dict[str, Any]:
    encoded: dict[str, Any] = TypeSerializer().serialize(row)["M"]
    return encoded


def _decode(item: dict[str, Any]) -> Row:
    row: Row = TypeDeserializer().deserialize({"M": item})
    return row
