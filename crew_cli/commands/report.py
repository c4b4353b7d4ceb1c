"""`support-crew report`: how the desk did in a period, and what to fix."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from crew_cli.operating import JsonOption, SinceOption, UntilOption, operator, period_of, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage
from support_crew.cost import dollars
from support_crew.errors import InvalidError
from support_crew.text.terminal import counted, printable

if TYPE_CHECKING:
    from support_crew.report.summary import Report, Totals

LINE_CHARS = 110


class Export(StrEnum):
    csv = "csv"
    jsonl = "jsonl"


def report(
    since: SinceOption = None,
    until: UntilOption = None,
    as_json: JsonOption = False,
    tickets: Annotated[Export | None, typer.Option("--export", help="Print the period's tickets instead.")] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Report resolutions, handoffs, ratings and gaps in articles."""
    from support_crew.report import export, opened, summary
    from support_crew.store import audit

    if as_json and tickets:
        raise InvalidError("Choose either --json or --export.")
    period, running = period_of(since, until), find_stage(project, stage, local, ready_file)
    stand_in = running.deployment.stand_in
    with table_of(running) as table:
        if tickets:
            kept = opened.opened_in(table, period)
            about = period._asdict() | {"tickets": len(kept)}
            table.insist(audit.entry(table, "tickets.exported", operator(running), **about))
            sys.stdout.buffer.writelines(line.encode() for line in export.lines(kept, tickets.value, stand_in))
        found = summary.report(table, period, stand_in)
    if not tickets:
        print(found.model_dump_json(indent=2) if as_json else printable("\n".join([*_figures(found), *_lists(found)])))
    elif found.deleted:
        typer.echo(_deleted(found), err=True)


def _figures(report: Report) -> Iterator[str]:
    def share(name: str, count: int) -> str:
        return f"{name:<24}{count:>8,}" + (f"{count / report.tickets:>6.0%}" if report.tickets else "")

    floor, each, replies = "" if report.complete else "at least ", report.usd_per_resolution, report.first_replies
    yield f"Tickets opened from {report.since} to {report.until}, UTC: {report.tickets:,}\n"
    yield share("Resolved, confirmed", report.confirmed)
    yield share("Resolved, assumed", report.assumed)
    yield share("Went to a person", report.handed_off)
    yield share("Neither", report.tickets - report.confirmed - report.assumed - report.handed_off)
    if (checks := report.spot_checks).checked:
        interval = f"95% interval {checks.low:.0%} to {checks.high:.0%}"
        yield f"\nSpot checks: {checks.right:,} of a random {checks.checked:,} were right ({interval})"
    yield f"\nRatings: {report.ratings.up:,} up, {report.ratings.down:,} down"
    yield f"Model dollars: {floor}{dollars(report.usd)}" + (f", or {floor}{dollars(each)} a resolution" if each else "")
    if replies.mean_seconds is not None:
        yield f"A person's first reply: after {replies.mean_seconds / 60:,.1f} minutes, the mean of {replies.tickets:,}"
    for title, parts in (("By category", report.categories), ("By playbook version", report.playbooks)):
        if any(part.name for part in parts):
            yield f"\n{title:<24}{'tickets':>8}  resolved    in the period before"
            yield from (f"  {part.name or '(none)':<22}{_resolved(part)}{_resolved(part.before):>24}" for part in parts)
    if report.handoffs:
        yield "\nHandoffs by reason"
        yield from (f"  {reason:<22}{count:>8,}" for reason, count in report.handoffs.items())
    if report.drafts:
        yield f"\n{'Drafts':<24}sent unchanged    edited  discarded"
        for row in report.drafts:
            yield f"  {row.category:<22}{row.unchanged:>14,}{row.edited:>10,}{row.discarded:>11,}"


def _resolved(totals: Totals) -> str:
    share = f"{(totals.confirmed + totals.assumed) / totals.tickets:.0%}" if totals.tickets else "-"
    return f"{totals.tickets:>8,}{share:>10}"


def _deleted(report: Report) -> str:
    return f"Erased or expired, and so in the figures but in no list or export: {counted(report.deleted, 'ticket')}."


def _lists(report: Report) -> Iterator[str]:
    if report.gaps:
        yield "\nQuestions that no article answered"
    for gap in report.gaps:
        yield f"{gap.count:>5,}  {_one_line(gap.question)}"
        if answer := gap.examples[0].answer:
            yield f"       Staff wrote: {_one_line(answer)}"
    if report.rated_down:
        yield "\nArticles behind replies that were rated down"
    yield from (f"{article.count:>5,}  {_one_line(article.title)}" for article in report.rated_down)
    if report.marked_wrong:
        yield "\nResolutions that staff marked wrong"
    yield from (f"  {line.ticket}  {_one_line(line.text)}" for line in report.marked_wrong)
    if report.deleted:
        yield f"\n{_deleted(report)}"
    partial = "The lists are made from only the latest of the period's. Ask for a shorter one."
    yield "\n" + "\n".join(filter(None, (partial * report.lists_are_partial, report.resolved_means, report.stand_in)))


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LINE_CHARS else f"{line[:LINE_CHARS]}..."
