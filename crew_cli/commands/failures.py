"""`support-crew failures`: what has failed lately and on which tickets, from the functions' logs."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from crew_cli.operating import JsonOption, log_group
from crew_cli.stage import (
    LocalOption,
    ProjectOption,
    ReadyFileOption,
    RunningStage,
    StageOption,
    aws_errors,
    find_stage,
)
from support_crew.aws.metrics import TURN_CLOSED
from support_crew.failures import Failure
from support_crew.text.terminal import counted, printable

HAS_FAILURE = '{ $.failure.type = "*" }'
WHERE_NEXT = "Times are UTC. `support-crew trace TICKET` shows more, and docs/runbook.md explains the errors."


def failures(
    hours: Annotated[int, typer.Option(metavar="N", min=1, max=720, help="How far back to look.")] = 24,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many to list.")] = 50,
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """List the latest failures of tools, turns, requests and deliveries, with their tickets."""
    running = find_stage(project, stage, local, ready_file)
    functions = ["bff", "worker", "sweeper", *(["mail"] if running.deployment.settings.email.address else [])]
    with aws_errors():
        found = [each for function in functions for each in _latest(running, function, hours, limit + 1)]
    found.sort(key=lambda each: each["at"], reverse=True)
    listed, more, stand_in = found[:limit], len(found) > limit, running.deployment.stand_in
    if as_json:
        print(json.dumps({"failures": listed, "more": more, "stand_in": stand_in}, indent=2))
        return
    notes = [
        f"{counted(len(listed), 'failure')} in the last {counted(hours, 'hour')}.",
        WHERE_NEXT if listed else "",
        "There are earlier ones: raise --limit." if more else "",
        stand_in,
    ]
    print(printable("\n".join([*map(_described, listed), *filter(None, notes)])))


def _latest(running: RunningStage, function: str, hours: int, limit: int) -> Iterator[dict[str, Any]]:
    search = running.session.client("logs").get_paginator("filter_log_events")
    pages = search.paginate(
        logGroupName=log_group(running, function),
        filterPattern=HAS_FAILURE,
        startTime=int(1000 * (time.time() - 3600 * hours)),
        startFromHead=False,
        PaginationConfig={"MaxItems": limit, "PageSize": min(limit, 10_000)},
    )
    for event in pages.search("events[]"):
        line = json.loads(event["message"])
        yield {
            "at": datetime.fromtimestamp(event["timestamp"] / 1000, UTC).isoformat(timespec="milliseconds"),
            "what": "the turn failed" if line["message"] == TURN_CLOSED else line["message"],
            **{name: line.get(name) for name in ("subscriber", "ticket", "trace_id", "failure")},
        }


def _described(found: dict[str, Any]) -> str:
    failure = Failure.model_validate(found["failure"])
    what = f"{found['subscriber']}: {found['what']}" if found["subscriber"] else found["what"]
    parts = (f"{datetime.fromisoformat(found['at']):%Y-%m-%d %H:%M:%S}", found["ticket"] or "no ticket", what)
    return "\n".join(["  ".join((*parts, failure.type)), *(f"    {line}" for line in failure.particulars)])
