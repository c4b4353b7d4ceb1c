"""`support-crew dashboards`: where a stage's dashboards are, or a preview of them from a local run."""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter

from crew_cli.stage import (
    LocalOption,
    ProjectOption,
    ReadyFileOption,
    RunningStage,
    StageOption,
    default_ready_file,
    find_stage,
    project_folder,
)
from dashboards.links import console_links
from support_crew.aws.metrics import Sample
from support_crew.errors import InvalidError, UnavailableError


def dashboards(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Where the preview goes. Default: beside the ready file."),
    ] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Print the links to a stage's dashboards. With --local, draw a preview of them from the run's metrics."""
    if out and not (local or ready_file):
        raise InvalidError("Only a local run has a preview to write. Add --local, or leave out --out.")
    running = find_stage(project, stage, local, ready_file)
    if running.ready is None:
        print(*(f"{name:<21}{link}" for name, link in console_links(running.deployment).items()), sep="\n")
        return
    ready_file = ready_file or default_ready_file(project_folder(project, or_example=True))
    file, page = out or ready_file.with_name("dashboards.html"), _preview(running)
    try:
        file.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InvalidError(f"Cannot write {file}: {error.strerror}. Name another with --out.") from None
    print(f"Open {file.resolve().as_uri()}\nIt is a preview of the run so far. Run this again for later turns.")


def _preview(running: RunningStage) -> str:
    from local_cloud import cloudwatch
    from local_cloud.loopback import direct_client

    if not shutil.which("node"):
        raise UnavailableError("The dashboards are made by the CDK, which needs Node.js. Install it, and try again.")
    from dashboards.preview import bodies, page

    assert running.ready is not None
    with direct_client(read_seconds=60) as http:
        answer = http.get(running.ready["aws_url"] + cloudwatch.PATH).raise_for_status()
    samples = TypeAdapter(list[Sample]).validate_json(answer.content)
    return page.render(bodies.synthesise(running.deployment), samples, running.deployment.stand_in or "")
