"""`support-crew trace`: why a ticket went as it did, from the table's own rows."""

import json

from crew_cli.operating import JsonOption, TicketArgument, find_ticket, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage


def trace(
    ticket: TicketArgument,
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Show a ticket's messages, steps, reasons and costs."""
    from rich.console import Console

    from crew_cli.tree import render_ticket
    from support_crew.api.views import StaffTicketView

    running = find_stage(project, stage, local, ready_file)
    with table_of(running) as table:
        found = find_ticket(running, table, ticket)
        view = StaffTicketView.read(table, found, running.deployment.stand_in)
    if as_json:
        print(json.dumps(view.model_dump(mode="json"), indent=2))
        return
    Console().print(render_ticket(view))
    for turn in view.turns:
        print(f"Turn {turn.id} is trace {turn.trace_id}")
