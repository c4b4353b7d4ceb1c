"""`support-crew ask`: one turn through the whole local stack."""

import json
from typing import Annotated

import typer

from crew_cli import launch
from crew_cli.stage import ProjectOption
from support_crew.errors import InvalidError
from support_crew.tickets import MAX_MESSAGE_CHARS


def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The customer's message.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the staff view of the ticket as JSON.")] = False,
    project: ProjectOption = None,
    stage: launch.StageOption = None,
    articles: launch.ArticlesOption = None,
    bedrock: launch.BedrockOption = False,
    model_endpoint: launch.ModelEndpointOption = None,
    overrides: launch.SetOption = None,
    reach_out: launch.ReachOutOption = False,
) -> None:
    """Ask the crew one question, on this machine. It prints the reply, the trace tree and the cost."""
    from rich.console import Console

    from crew_cli.tree import render_ticket
    from support_crew.api.views import StaffTicketView

    if not text.strip():
        raise InvalidError('The message is empty. Give one, such as: support-crew ask "How do I return an item?"')
    if len(text) > MAX_MESSAGE_CHARS:
        raise InvalidError(f"The message has {len(text):,} characters, and the limit is {MAX_MESSAGE_CHARS:,}.")
    loaded = launch.load_project(project, stage, articles, overrides)
    options = {"reach_out": reach_out, "listener": launch.pass_on}
    # After a single turn, only a sink would notice what the worker does.
    with launch.trial_run(loaded, bedrock, model_endpoint, worker=bool(loaded.settings.sinks), **options) as run:
        launch.progress("Asking the crew")
        ticket = run.client("staff").ticket(run.client("customer").ask(text)["id"])
    if as_json:
        print(json.dumps(ticket, indent=2))
    else:
        Console().print(render_ticket(StaffTicketView.model_validate(ticket)))
