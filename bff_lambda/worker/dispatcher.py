"""Hands the outbox's deliveries to their subscribers, for the worker and the sweeper alike."""

import importlib
import time
from types import ModuleType
from typing import Self

import boto3

from bff_lambda.helpdesks import Helpdesk
from bff_lambda.outputs import OutputsReader
from bff_lambda.telemetry import Telemetry
from bff_lambda.worker.subscribers import Deliver, SubscriberContext
from support_crew.aws.deployment import Deployment
from support_crew.aws.environment import WorkerEnvironment
from support_crew.aws.logs import start_logging
from support_crew.aws.secrets import Secrets
from support_crew.errors import NotYetError, RefusedError
from support_crew.store import outbox
from support_crew.store.table import Table
from support_crew.subscriptions import SINK, Delivery, subscriptions
from support_crew.tickets.steps import Failure


class Dispatcher:
    def __init__(self, context: SubscriberContext) -> None:
        self.context = context
        settings = context.table.settings
        self.subscribers: dict[str, Deliver] = {
            name: _module(name).connect(context, name) for name in subscriptions(settings)
        }
        helpdesk = settings.handoffs.helpdesk
        self.helpdesk: Helpdesk | None = _module(helpdesk).helpdesk(context) if helpdesk else None

    @classmethod
    def start(cls, process: str, environment: WorkerEnvironment, session: boto3.Session) -> Self:
        deployment = Deployment.read(environment.project)
        table = Table(session, environment.table, deployment.settings)
        telemetry = Telemetry(deployment.prefix, table, start_logging(process))
        outputs = OutputsReader(session, deployment)
        return cls(SubscriberContext(deployment, environment, session, table, Secrets(session), outputs, telemetry))

    def drain(self, inbox: outbox.Inbox, stop_at: float) -> None:
        """Delivers what is due, in order. It starts nothing after `stop_at`, on the monotonic clock.

        Raises NotYetError if a subscriber wants more time.
        """
        if inbox.subscriber not in self.subscribers:  # In mid-deploy, the writer's settings may be newer or older.
            return
        tried: set[str] = set()
        while time.monotonic() < stop_at and (delivery := outbox.lease_next(self.context.table, inbox, tried)):
            tried.add(delivery.event.id)
            self._deliver(delivery)

    def _deliver(self, delivery: Delivery) -> None:
        table, name = self.context.table, delivery.subscriber
        try:
            once = self.subscribers[name](delivery.event)
        except NotYetError:
            outbox.give_back(table, delivery)
            raise
        except Exception as error:
            # The sinks are told of a first failure, unless it is one of their own, which would never end.
            tell_sinks = delivery.attempts == 1 and not name.startswith(SINK)
            self.context.telemetry.delivery_failed(name, delivery.event, error, tell_sinks=tell_sinks)
            retry_after = error.retry_after if isinstance(error, RefusedError) else 0
            outbox.postpone(table, delivery.but(failure=Failure.of(error).type), retry_after)
            return
        if outbox.remove(table, delivery) and once:
            once()
        self.context.telemetry.delivered(delivery.event)


def _module(subscriber: str) -> ModuleType:
    return importlib.import_module(f"bff_lambda.worker.subscribers.{subscriber.partition('.')[0]}")
