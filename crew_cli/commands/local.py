"""`support-crew local`: the whole service on this machine, until it is stopped."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crew_cli import launch
from crew_cli.demo.channels import switched_on
from crew_cli.stage import ProjectOption, default_ready_file, example_folder
from support_crew.errors import InvalidError
from support_crew.text.terminal import printable

if TYPE_CHECKING:
    from local_cloud.run import LocalRun

USUAL_PORT = 8000


def local(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help=f"0 picks a free one. Default: {USUAL_PORT} if it is free."),
    ] = None,
    ready_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write the addresses and demo tokens here, once ready."),
    ] = None,
    paced: Annotated[
        bool, typer.Option("--paced", help="Slow the stand-in model down, to watch a trace grow.")
    ] = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Switch on every channel, and add a day of sample tickets.")
    ] = False,
    zendesk: Annotated[
        bool, typer.Option("--zendesk", help="Start a stand-in for Zendesk, with the crew answering in it.")
    ] = False,
    project: ProjectOption = None,
    stage: launch.StageOption = None,
    articles: launch.ArticlesOption = None,
    bedrock: launch.BedrockOption = False,
    model_endpoint: launch.ModelEndpointOption = None,
    overrides: launch.SetOption = None,
    reach_out: launch.ReachOutOption = False,
) -> None:
    """Run everything on this machine, with stand-ins for AWS. It serves 127.0.0.1 until Ctrl+C."""
    from local_cloud.loopback import free_port
    from local_cloud.model.server import Pace

    # So that --set can give the table's other keys. The run puts in its stand-in's own.
    client = [f'handoffs.zendesk.{key}="http://127.0.0.1"' for key in ("url", "client_id")]
    client = [*client, 'handoffs.zendesk.secret="zendesk"'] * zendesk
    loaded = launch.load_project(project, stage, articles, ["sinks.terminal={}", *client, *(overrides or ())])
    file = ready_file or default_ready_file(loaded.folder)
    if file.exists() and not file.is_file():
        raise InvalidError(f"{file} is not a regular file. Name one with --ready-file.")
    with (
        suppress(KeyboardInterrupt),
        launch.local_run(
            switched_on(loaded) if demo else loaded,
            bedrock,
            model_endpoint,
            port=free_port(USUAL_PORT) if port is None else port,
            reach_out=reach_out,
            zendesk=zendesk,
            listener=launch.pass_on,
            samples=partial(_fill, with_tools=loaded.folder == example_folder().resolve()) if demo else None,
        ) as run,
        _written(file, run.ready),
    ):
        if paced:
            run.model.pace = Pace(first_token_seconds=0.6, tokens_a_second=80)
        _welcome(run)
        while not (stopped := next((process for process in run.processes if not process.running), None)):
            run.forget()
            time.sleep(0.5)
        raise stopped.failure("stopped")


def _fill(run: LocalRun, *, with_tools: bool) -> None:
    """Only the example's tools are known to be harmless."""
    from crew_cli.demo import day

    launch.progress(f"Answering {day.TICKETS} sample tickets")
    day.fill(run, with_tools=with_tools)


def _welcome(run: LocalRun) -> None:
    company = run.deployment.settings.company
    lines = [
        f"\nThe support crew of {company.name} is running. Ctrl+C stops it, and its data goes with it.\n",
        f"  As staff, with the trace and cost   {run.url}/?login_hint=staff",
        f"  As a customer                       {run.url}/?login_hint=customer",
        *([f"  By mail                             {run.mailbox_url}/"] if run.has_mail else []),
        *([f"  In Zendesk's stand-in               {run.zendesk_url}/"] if run.options.zendesk else []),
        "\nTry:",
        *(f"  {text}" for text in company.suggestions or ["A question that the help centre answers"]),
        f"\n{run.deployment.stand_in}\n",
    ]
    print(printable("\n".join(lines)), flush=True)


@contextmanager
def _written(file: Path, ready: dict[str, object]) -> Iterator[None]:
    """It appears whole, readable by its owner alone, and goes when the run does, unless another run has taken it."""
    content = json.dumps(ready, indent=2).encode()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=file.parent)
        with os.fdopen(handle, "wb") as stream:
            stream.write(content)
        Path(draft).replace(file)
    except OSError as error:
        raise InvalidError(f"Cannot write {file}: {error.strerror}. Name another with --ready-file.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if file.read_bytes() == content:
                file.unlink()
