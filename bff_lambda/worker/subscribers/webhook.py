"""Posts the events that `handoffs.events` names to the team's webhook, signed as Standard Webhooks specifies."""

import base64
import hmac
import time

from bff_lambda.worker import outbound
from bff_lambda.worker.payloads import payload
from bff_lambda.worker.subscribers import Deliver, SubscriberContext
from support_crew.subscriptions import Delivered
from support_crew.tickets.events import TicketEvent


def connect(context: SubscriberContext, name: str) -> Deliver:
    settings = context.deployment.settings.handoffs

    def deliver(event: Delivered) -> None:
        assert settings.webhook_url and settings.webhook_secret and isinstance(event, TicketEvent)
        body = payload(context.table, context.outputs.value.url, event)
        headers = _signed(context.secret(settings.webhook_secret), event.id, body)
        outbound.post(settings.webhook_url, body.encode(), headers)

    return deliver


def _signed(secret: str, message_id: str, body: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    signature = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
