"""Mends to moto's DynamoDB: one sum that it gets wrong, and work that it repeats. Every rule stays in force."""

from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any

from moto.dynamodb.exceptions import ItemSizeTooLarge
from moto.dynamodb.models.dynamo_type import DynamoType, Item, LimitedSizeDict

MAX_ITEM_BYTES = 405_000
"""moto's own, which is a little under DynamoDB's."""


def apply() -> None:
    DynamoType.__add__ = _sum  # type: ignore[method-assign]
    Item.__init__ = _fill  # type: ignore[method-assign]
    Item.project = _project  # type: ignore[method-assign]


def _sum(self: DynamoType, other: DynamoType, motos: Callable[..., Any] = DynamoType.__add__) -> Any:
    """moto cannot add a number that is written with an exponent, as Python writes a budget that is back at zero."""
    if not (self.is_number() and other.is_number()):
        return motos(self, other)
    return DynamoType({"N": f"{Context(prec=38).add(Decimal(self.value), Decimal(other.value)):f}"})


def _fill(self: Item, hash_key: DynamoType, range_key: DynamoType | None, attrs: dict[str, Any]) -> None:
    """moto measures the whole row again for each attribute that it adds."""
    self.hash_key, self.range_key = hash_key, range_key
    self.attrs = LimitedSizeDict({name: DynamoType(value) for name, value in attrs.items()})
    if self.size() > MAX_ITEM_BYTES:
        raise ItemSizeTooLarge


def _project(self: Item, projection_expressions: list[list[str]], motos: Callable[..., Item] = Item.project) -> Item:
    """moto decodes the whole row for each attribute that it keeps. So it is shown only those that are named."""
    named = {path[0].partition("[")[0] for path in projection_expressions}
    kept = Item(self.hash_key, self.range_key, {name: self.attrs[name] for name in self.attrs if name in named})
    return motos(kept, projection_expressions)
