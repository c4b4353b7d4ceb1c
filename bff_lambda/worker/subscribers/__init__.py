"""What follows a change to a ticket: a module for each subscriber, with a function `connect(context, name)`.

`support_crew.subscriptions` says which events each one gets. It gets those of a ticket in order, and at least once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import boto3

from bff_lambda.outputs import OutputsReader
from bff_lambda.telemetry import Telemetry
from support_crew.aws.deployment import Deployment
from support_crew.aws.environment import WorkerEnvironment
from support_crew.aws.secrets import Secrets
from support_crew.store import rows
from support_crew.store.table import Table
from support_crew.subscriptions import Delivered
from support_crew.tickets import Turn
from support_crew.tickets.events import Event

Once = Callable[[], None]
Deliver = Callable[[Delivered], Once | None]
"""Raises to be given the event again later. What it returns is called once the event can no longer come again."""


@dataclass(frozen=True)
class SubscriberContext:
    deployment: Deployment
    environment: WorkerEnvironment
    session: boto3.Session
    table: Table
    secrets: Secrets
    outputs: OutputsReader
    telemetry: Telemetry

    def secret(self, name: str) -> str:
        return self.secrets.get(name).strip()  # One that was stored from a file ends in a newline.

    def turn_of(self, event: Event) -> Turn | None:
        """None once it is erased."""
        return self.table.get(Turn, rows.turn_key(event.ticket, event.turn or ""))
