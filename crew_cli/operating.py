"""What the operator's commands share."""

from __future__ import annotations

import getpass
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from crew_cli.stage import RunningStage, aws_errors
from support_crew.errors import InvalidError, NotFoundError, UnavailableError
from support_crew.ids import CLIENT_ID_PATTERN
from support_crew.report.period import DEFAULT_DAYS, Period
from support_crew.tickets import Ticket, User

if TYPE_CHECKING:
    from support_crew.store.table import Table

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SinceOption = Annotated[
    str | None, typer.Option(metavar="DAY", help=f"The first UTC day. Default: so as to cover {DEFAULT_DAYS} days.")
]
UntilOption = Annotated[str | None, typer.Option(metavar="DAY", help="The last UTC day. Default: today.")]
TicketArgument = Annotated[str, typer.Argument(metavar="TICKET", help="The ticket's id.")]


@contextmanager
def table_of(running: RunningStage) -> Iterator[Table]:
    """The store hides DynamoDB's errors from customers. An operator needs them, as the cause is often a permission."""
    from support_crew.store.table import Table

    with aws_errors():
        try:
            yield Table(running.session, running.outputs.table, running.deployment.settings)
        except UnavailableError as error:
            raise error.__cause__ or error from None


def operator(running: RunningStage) -> User:
    """Whoever runs the command, for the audit log."""
    with aws_errors():
        name = getpass.getuser() if running.ready else running.session.client("sts").get_caller_identity()["Arn"]
    return User(id=name, name=name, staff=True)


def log_group(running: RunningStage, function: str) -> str:
    """Of one of the stage's functions. CloudFormation makes up its name."""
    found = running.session.client("lambda").get_function_configuration(
        FunctionName=f"{running.deployment.prefix}-{function}"
    )
    return str(found["LoggingConfig"]["LogGroup"])


def period_of(since: str | None, until: str | None) -> Period:
    return Period.of(_day("--since", since), _day("--until", until), datetime.now(UTC).date())


def _day(option: str, text: str | None) -> date | None:
    try:
        return date.fromisoformat(text.strip()) if text else None
    except ValueError:
        raise InvalidError(f"{option}: {str(text)[:40]!r} is not a day. Write it as YYYY-MM-DD.") from None


def find_ticket(running: RunningStage, table: Table, typed: str) -> Ticket:
    from support_crew.store import reads

    if not re.fullmatch(CLIENT_ID_PATTERN, ticket_id := typed.strip()):
        raise InvalidError(f"{ticket_id[:80]!r} is not a ticket's id, which is 8 to 64 letters, digits, _ and -.")
    try:
        return reads.ticket(table, reads.OPERATOR, ticket_id)
    except NotFoundError:
        raise NotFoundError(
            f"{running.deployment.prefix} has no ticket {ticket_id}. It may be another stage's, erased, or more than "
            f"{table.settings.privacy.transcript_days} days old."
        ) from None
