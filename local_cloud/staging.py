"""Fits a project to the local run: what it may reach, and its secrets."""

import re
from collections.abc import Callable, Mapping

from local_cloud.loopback import is_loopback
from support_crew.aws.secrets import secret_name
from support_crew.errors import SettingsError
from support_crew.settings.helpdesks import Answering, Zendesk
from support_crew.settings.schema import Settings
from support_crew.settings.sinks import CloudWatch, Sentry, Sink, Terminal

Progress = Callable[[str], None]
ZENDESK_CLIENT = "zendesk-stand-in"
"""Also the name of its secret."""


def secret_variable(secret_id: str) -> str:
    return "CREW_SECRET_" + re.sub(r"[^A-Z0-9]", "_", secret_name(secret_id).upper())


def kept_on_this_machine(settings: Settings, environ: Mapping[str, str], progress: Progress) -> Settings:
    """Leaves out the webhook, Zendesk, Slack, the sinks and the user directories, unless they are on loopback."""

    def stays(what: str, *addresses: str | None) -> bool:
        if not (local := all(is_loopback(address) for address in addresses if address is not None)):
            progress(f"Leaving out {what}, which is not on this machine. To use it, add --reach-out.")
        return local

    def address(sink: Sink) -> str | None:
        if isinstance(sink, Sentry):  # Its secret, the DSN, is its address.
            return environ.get(secret_variable(sink.secret), "")
        return None if isinstance(sink, Terminal | CloudWatch) else getattr(sink, "url", "")

    handoffs, auth = settings.handoffs, settings.auth
    if not stays("handoffs.webhook_url", handoffs.webhook_url):
        handoffs = handoffs.model_copy(update={"webhook_url": None, "webhook_secret": None})
    if handoffs.zendesk and not stays("handoffs.zendesk", handoffs.zendesk.url):
        handoffs = handoffs.model_copy(update={"zendesk": None})
    if handoffs.slack and not stays("handoffs.slack", environ.get(secret_variable(handoffs.slack.secret), "")):
        handoffs = handoffs.model_copy(update={"slack": None})
    for name, directory in auth.directories.items():
        if not stays(f"auth.{name}", directory.jwks_url or directory.issuer_url):
            auth = auth.model_copy(update={name: None})
    sinks = {name: sink for name, sink in settings.sinks.items() if stays(f"sinks.{name}", address(sink))}
    return settings.model_copy(update={"handoffs": handoffs, "auth": auth, "sinks": sinks})


def with_zendesk_at(url: str, settings: Settings) -> Settings:
    """The project's choice of tickets holds. Without one, the crew answers them all."""
    answer = settings.handoffs.zendesk and settings.handoffs.zendesk.answer
    zendesk = Zendesk(url=url, client_id=ZENDESK_CLIENT, secret=ZENDESK_CLIENT, answer=answer or Answering())
    return settings.model_copy(update={"handoffs": settings.handoffs.model_copy(update={"zendesk": zendesk})})


def secret_values(settings: Settings, environ: Mapping[str, str], progress: Progress) -> dict[str, str]:
    """By name. A tool may never ask for its secret, so only the others must be there."""
    needed = {f"sinks.{name}.secret": sink.secret for name, sink in settings.sinks.items()}
    needed |= {f"servers.{name}.secret": server.secret for name, server in settings.servers.items()}
    needed |= settings.handoffs.secrets
    optional = {f"tools.secrets.{name}": secret for name, secret in settings.tools.secrets.items()}
    values = {}
    for key, secret in (needed | optional).items():
        if secret is None:
            continue
        if value := environ.get(variable := secret_variable(secret)):
            values[secret_name(secret)] = value
        elif key in needed:
            raise SettingsError(f"{key}: the local run has no value for {secret}. Set {variable} to it.")
        else:
            progress(f"{key} has no value, so a tool that asks for it will fail. To give it one, set {variable}.")
    return values
