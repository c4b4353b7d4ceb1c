"""`support-crew costs`: what the models cost, for a terminal, a program or a spreadsheet."""

from __future__ import annotations

import csv
import json
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from crew_cli.operating import JsonOption, SinceOption, UntilOption, period_of, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage
from support_crew.cost import dollars, rounded
from support_crew.errors import InvalidError
from support_crew.text.spreadsheets import inert

if TYPE_CHECKING:
    from crew_cli.spending import Line, Spending

HEADINGS = ("dollars", "calls", "input", "output", "cache read", "cache write", "tickets", "resolved", "$/resolved")

By = StrEnum("By", ["day", "agent", "model", "category", "customer", "ticket"])


def costs(
    by: Annotated[By, typer.Option(help="What each line is.")] = By.day,
    since: SinceOption = None,
    until: UntilOption = None,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")] = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Add up what the models cost, in all and per resolved ticket."""
    from crew_cli.spending import spending

    if as_json and as_csv:
        raise InvalidError("Choose either --json or --csv.")
    first, last = period_of(since, until)
    running = find_stage(project, stage, local, ready_file)
    with table_of(running) as table:
        report = spending(table, by.value, first, last, running.deployment.stand_in)
    if as_json:
        print(json.dumps(report.model_dump(mode="json"), indent=2))
    elif as_csv:
        _write_csv(report)
        typer.echo("\n".join(_notes(report)), err=True)
    else:
        print(*_table(report), "", *_notes(report), sep="\n")


def _table(report: Spending) -> list[str]:
    """Padded by hand: a table that fits itself to the terminal would cut ids and figures short."""
    cells = [(report.by, *HEADINGS), *map(_cells, [*report.lines, report.total])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]).rstrip() for name, *figures in cells
    ]


def _cells(line: Line) -> tuple[str, ...]:
    counts = (line.calls, line.input, line.output, line.cache_read, line.cache_write, line.tickets, line.resolved)
    floor = "" if line.complete else ">="
    return (
        line.name if line.name.isprintable() else ascii(line.name),
        f"{floor}{rounded(line.usd):,f}",
        *(f"{count:,}" for count in counts),
        "-" if line.usd_per_resolved is None else f"{floor}{line.usd_per_resolved:,.6f}",
    )


def _notes(report: Spending) -> list[str]:
    total = report.total
    unknown = (
        f"Incomplete: the usage of {total.unknown_calls:,} of the calls never arrived. "
        f"They are left out, and cost at most {dollars(total.unknown_worst_usd)}."
    )
    notes = [f"{report.since} to {report.until}, UTC.", not total.complete and unknown, report.resolved_means]
    return [note for note in (*notes, report.left_out, report.stand_in) if note]


def _write_csv(report: Spending) -> None:
    """It has no total, which a sum over the column would count twice."""
    label = {"stand_in": report.stand_in} if report.stand_in else {}
    writer = csv.writer(sys.stdout)
    writer.writerow([report.by, *list(type(report.total).model_fields)[1:], *label])
    for line in report.lines:
        writer.writerow((line.model_dump(mode="json") | {"name": inert(line.name)} | label).values())
