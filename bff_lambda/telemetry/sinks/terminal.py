"""Each turn's tree on standard error, for the local run."""

import sys
from collections.abc import Iterator

from bff_lambda.telemetry.report import Report
from bff_lambda.telemetry.turn_tree import Branch
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew.settings.sinks import Terminal
from support_crew.text.terminal import printable


def send(settings: Terminal, context: SubscriberContext, report: Report) -> None:
    lines = [f"{incident.what}: {incident.failure.type}" for incident in report.incidents]
    if report.tree:
        root = report.spans[0]
        lines.append(f"Ticket {root.attributes['crew.ticket']}  trace {root.trace_id}")
        lines += [
            f"{mark} {' '.join(str(text).split())}" for mark, text in (("<", root.input), (">", root.output)) if text
        ]
        lines += [*_drawn(report.tree), *filter(None, [context.deployment.stand_in])]
    sys.stderr.write(printable("".join(f"{line}\n" for line in lines)))  # In one piece, as turns can close together.
    sys.stderr.flush()


def _drawn(branch: Branch, first: str = "", rest: str = "") -> Iterator[str]:
    yield first + "  ".join(filter(None, (branch.name, branch.trouble, *branch.facts, *branch.notes)))
    yield from (f"{rest}   {line}" for line in branch.findings)
    for each in branch.branches:
        fork, trunk = ("`- ", "   ") if each is branch.branches[-1] else ("|- ", "|  ")
        yield from _drawn(each, rest + fork, rest + trunk)
