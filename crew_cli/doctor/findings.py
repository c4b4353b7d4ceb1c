"""What a check finds. A check returns what it saw, or raises what is wrong along with the remedy."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, ParamSpec

import httpx
from botocore.exceptions import BotoCoreError, ClientError

from support_crew.errors import CrewError
from support_crew.text.terminal import printable

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 20

P = ParamSpec("P")


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: str
    remedy: str | None = None


class CheckError(CrewError):
    status: Literal["warn", "fail"] = "fail"

    def __init__(self, detail: str, remedy: str) -> None:
        super().__init__(detail)
        self.remedy = remedy


class ConcernError(CheckError):
    """It works, but somebody should look."""

    status = "warn"


class StillMissingError(CheckError):
    """It is missing, but may still arrive."""


def examine(name: str, check: Callable[P, str], *args: P.args, **kwargs: P.kwargs) -> Finding:
    try:
        return Finding(name, "ok", printable(check(*args, **kwargs)))
    except CheckError as error:
        return Finding(name, error.status, printable(str(error)), error.remedy)
    except (ClientError, BotoCoreError, httpx.HTTPError, CrewError) as error:
        cause = error.__cause__ if isinstance(error, CrewError) and error.__cause__ else error
    if isinstance(cause, ClientError):
        remedy = f"Use credentials that may call {cause.operation_name} (AWS_PROFILE); if these may, see the message."
    else:
        remedy = "Check this machine's network, its proxy and its AWS credentials, and run this again."
    return Finding(name, "fail", printable(str(cause) or type(cause).__name__), remedy)


def patiently(until: float, check: Callable[[], str]) -> str:
    """`until` is on the monotonic clock. The check runs at least once."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return check()
        except StillMissingError:
            if (left := until - time.monotonic()) <= 0:
                raise
        time.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
