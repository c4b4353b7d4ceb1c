"""`support-crew case`: a real ticket as an eval case."""

import json
from pathlib import Path
from typing import Annotated

import typer

from crew_cli import launch
from crew_cli.operating import TicketArgument, find_ticket, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage


def case(
    ticket: TicketArgument,
    add_to: Annotated[Path | None, typer.Option(metavar="FILE", help="A .jsonl file to add the case to.")] = None,
    messages: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="End the case at the customer's Nth message.")
    ] = None,
    category: Annotated[str | None, typer.Option(metavar="NAME", help="The right category.")] = None,
    article: Annotated[str | None, typer.Option(metavar="ID", help="The right article, or none.")] = None,
    handoff: Annotated[
        bool | None, typer.Option("--handoff/--no-handoff", help="Whether a person should have taken it.")
    ] = None,
    must_run: Annotated[
        list[str] | None, typer.Option(metavar="ACTION", help="An action that should have run, or none.")
    ] = None,
    must_not_run: Annotated[list[str] | None, typer.Option(metavar="ACTION", help="One that should not have.")] = None,
    must_hold: Annotated[
        list[str] | None, typer.Option(metavar="ACTION", help="One that should have waited for staff, or none.")
    ] = None,
    must_say: Annotated[list[str] | None, typer.Option(metavar="WORDS", help="What the reply should say.")] = None,
    must_not_say: Annotated[list[str] | None, typer.Option(metavar="WORDS", help="What it should not.")] = None,
    customer: Annotated[
        str | None, typer.Option(metavar="ID", help="A test customer. Required if the crew used your tools.")
    ] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Turn a ticket into a case for `eval`. It expects what the crew did, unless you say what was right."""
    from crew_cli.evaluation import tickets

    corrections = tickets.Corrections(
        customer=customer,
        category=category,
        article=article,
        handoff=handoff,
        must_run=must_run,
        must_not_run=must_not_run,
        must_hold=must_hold,
        must_say=must_say,
        must_not_say=must_not_say,
    )
    running = find_stage(project, stage, local, ready_file)
    with table_of(running) as table:
        found = find_ticket(running, table, ticket)
        made = tickets.as_case(table, found, messages, corrections)
    if add_to:
        tickets.append(made, add_to)
    print(json.dumps(made))
    if made.get("needs_correction"):
        remedy = (
            f"Edit it in {add_to}, with a field such as article, handoff or must_say, and delete needs_correction."
            if add_to
            else "Give a correction that the reply fails, such as --article, --handoff or --must-say."
        )
        launch.progress(
            f"This reply was rated down, edited or discarded, so the case fails until it says what was right. {remedy}"
        )
    launch.progress("Check the labels, and take out any personal details: erasing a customer does not reach a case.")
