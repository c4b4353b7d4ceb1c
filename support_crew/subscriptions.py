"""Who hears of which events. A change stores a delivery for each of them, in its own transaction."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from support_crew.channels import CHANNELS, MAIL
from support_crew.record import Record
from support_crew.settings.schema import EVENT_TYPES, Settings
from support_crew.settings.sinks import CLOUDWATCH, Sentry, Terminal
from support_crew.tickets.events import ActionFinished, Event, MessageAdded, ReplyDecided, TicketEvent
from support_crew.tickets.steps import Failure

SINK = "sink."
"""With a sink's name, the name of its subscriber."""
PASSED_ON = (
    "message.added",
    "ticket.handed_off",
    "reply.held",
    "reply.decided",
    "confirmation.overtaken",
    "questions.dismissed",
    "action.finished",
    "mail.failed",
    "ticket.claimed",
    "ticket.released",
    "ticket.handed_back",
    "ticket.closed",
    "ticket.adopted",
    "contact.left",
    "transfer.ended",
    "turn.closed",
)
"""What the helpdesk is told of, or what can make a ticket belong there."""


class RequestFailed(Record):
    """Something went wrong outside the agent. It is delivered like an event, and is in no ticket's history."""

    type: Literal["request.failed"] = "request.failed"
    id: str
    at: datetime
    what: str
    failure: Failure
    process: str
    ticket: str | None = None
    trace_id: str | None = None
    span_id: str | None = None


class HelpdeskChanged(Record):
    """A ticket has changed in the helpdesk. This too is delivered like an event."""

    type: Literal["helpdesk.changed"] = "helpdesk.changed"
    id: str
    ticket: str
    number: int
    at: datetime
    begins: str | None = None
    """The helpdesk's ticket, if ours is yet to be made from it."""


Delivered = Event | RequestFailed | HelpdeskChanged


class Delivery(Record):
    """An event that one subscriber has yet to get."""

    subscriber: str
    event: Delivered = Field(discriminator="type")
    due: datetime
    """When to try next, or when the runner's lease ends."""
    until: datetime
    attempts: int = 0
    runner: str | None = None
    failure: str | None = None
    """The type of what went wrong last time."""


@dataclass(frozen=True)
class Subscription:
    types: Collection[str]
    retry_for: timedelta = timedelta(days=1)
    only: Callable[[Delivered], bool] = lambda _: True
    catches_up: bool = False
    """It reads for itself what has happened, so one delivery does for all the events of a change."""
    tells_staff: bool = False
    """People learn of handoffs through it, so there is an alarm for when it falls behind."""


def subscriptions(settings: Settings) -> dict[str, Subscription]:
    """By subscriber, each of which is run by its namesake in bff_lambda/worker/subscribers/."""
    while_kept = timedelta(days=settings.privacy.transcript_days)
    found = {
        "memory": Subscription(["message.added"], only=_is_to_the_customer),
        "metrics": Subscription(["turn.closed", "ticket.handed_off", "reply.rated"]),
        "topic": Subscription(["ticket.handed_off"], while_kept, tells_staff=True),
        "other_tickets": Subscription(["action.finished", "reply.decided"], only=_ends_an_action, catches_up=True),
        SINK + CLOUDWATCH: Subscription(["turn.closed"]),
    }
    if settings.handoffs.webhook_url:
        wanted = settings.handoffs.events
        found["webhook"] = Subscription(EVENT_TYPES if "*" in wanted else wanted, while_kept, tells_staff=True)
    if helpdesk := settings.handoffs.helpdesk:
        wakes = [*PASSED_ON, "helpdesk.changed"]
        found[helpdesk] = Subscription(wakes, while_kept, _concerns_the_helpdesk, catches_up=True, tells_staff=True)
    if settings.handoffs.slack:
        found["slack"] = Subscription(["ticket.handed_off"], tells_staff=True)
    if settings.takes_arrivals:
        found["turns"] = Subscription(["message.added"], while_kept, _needs_a_turn)
    if MAIL.is_on(settings):
        found["email"] = Subscription(["message.added"], while_kept, _is_to_be_mailed)
    for name, sink in settings.sinks.items():
        errors = ["request.failed"] if isinstance(sink, Sentry | Terminal) else []
        found[SINK + name] = Subscription(["turn.closed", *errors])
    return found


def deliveries(settings: Settings, *events: Delivered) -> list[Delivery]:
    """For the events of one change."""
    owed = []
    for name, subscription in subscriptions(settings).items():
        wanted = [event for event in events if event.type in subscription.types and subscription.only(event)]
        owed += [
            Delivery(subscriber=name, event=event, due=event.at, until=event.at + subscription.retry_for)
            for event in (wanted[-1:] if subscription.catches_up else wanted)
        ]
    return owed


def is_passed_on(event: Event) -> bool:
    return event.type in PASSED_ON and not event.in_helpdesk


def _concerns_the_helpdesk(event: Delivered) -> bool:
    return isinstance(event, HelpdeskChanged) or (isinstance(event, TicketEvent) and is_passed_on(event))


def _needs_a_turn(event: Delivered) -> bool:
    return isinstance(event, MessageAdded) and event.role == "customer" and not CHANNELS[event.channel].browser_waits


def _ends_an_action(event: Delivered) -> bool:
    if isinstance(event, ReplyDecided):
        return event.waiting_actions > 0 and event.decision != "approved" and not event.elsewhere
    return isinstance(event, ActionFinished) and event.state != "uncertain"


def _is_to_the_customer(event: Delivered) -> bool:
    return isinstance(event, MessageAdded) and event.role != "customer"


def _is_to_be_mailed(event: Delivered) -> bool:
    return isinstance(event, MessageAdded) and event.mailing is not None
