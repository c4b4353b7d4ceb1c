"""The `support-crew` command."""

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from crew_cli.commands import (
    articles,
    ask,
    case,
    costs,
    dashboards,
    doctor,
    erase,
    eval,
    export,
    failures,
    init,
    local,
    pause,
    playbook,
    prompts,
    report,
    synth,
    trace,
    users,
)
from support_crew.errors import CrewError
from support_crew.release import installed_release
from support_crew.start_up import economise

# In the order in which a team meets them.
COMMANDS: dict[str, Callable[..., None]] = {
    "init": init.init,
    "local": local.local,
    "ask": ask.ask,
    "eval": eval.evaluate,
    "case": case.case,
    "prompts": prompts.prompts,
    "synth": synth.synth,
    "doctor": doctor.doctor,
    "failures": failures.failures,
    "trace": trace.trace,
    "dashboards": dashboards.dashboards,
    "report": report.report,
    "costs": costs.costs,
    "pause": pause.pause,
    "resume": pause.resume,
    "export": export.export,
    "erase": erase.erase,
}
GROUPS = {"articles": articles.commands, "users": users.commands, "playbook": playbook.commands}
TAKE_A_TICKET = ("case", "trace")
"""Its id may start with a hyphen."""


def build() -> typer.Typer:
    app = typer.Typer(
        help="A customer-support crew on Amazon Bedrock AgentCore.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # Rich's help shows a flag as if it took a value.
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for name, command in COMMANDS.items():
        app.command(name, context_settings={"ignore_unknown_options": name in TAKE_A_TICKET})(command)
    for name, group in GROUPS.items():
        app.add_typer(group, name=name)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"support-crew {installed_release()}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    economise()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A customer's emoji must not crash a report.
    try:
        build()()
    except CrewError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
