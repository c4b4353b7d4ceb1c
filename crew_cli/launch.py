"""The options that `local`, `ask` and `eval` share, and the local run that they describe."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crew_cli.stage import project_folder
from support_crew.errors import InvalidError, SettingsError
from support_crew.project import Project
from support_crew.release import mismatch
from support_crew.settings.schema import Handoffs
from support_crew.text.terminal import printable

if TYPE_CHECKING:
    from local_cloud.run import LocalRun

StageOption = Annotated[
    str | None,
    typer.Option(
        "--stage", metavar="NAME", help="Use this stage's settings. Default: the first that is not production."
    ),
]
ArticlesOption = Annotated[
    Path | None, typer.Option("--articles", metavar="PATH", help="Answer from this help centre, not the project's.")
]
BedrockOption = Annotated[
    bool, typer.Option("--bedrock", help="Call real Bedrock with your AWS credentials, which costs money.")
]
ModelEndpointOption = Annotated[
    str | None, typer.Option("--model-endpoint", metavar="URL", help="Call this ConverseStream server for the models.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. May be repeated.")
]
ReachOutOption = Annotated[
    bool,
    typer.Option("--reach-out", help="Use the project's helpdesk, sinks and user directory, wherever they are."),
]


def progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def pass_on(process: str, line: str) -> None:
    """Shows what a process prints. Of its JSON lines, which are logs and metrics, only warnings and errors."""
    try:
        entry = json.loads(line)
    except ValueError:
        entry = None
    if not isinstance(entry, dict):
        progress(line)
    elif entry.get("level") in ("WARNING", "ERROR", "CRITICAL"):
        failure = entry.get("failure") or {}
        where = "".join(f" at {frame['file']}:{frame['line']}" for frame in failure.get("frames", [])[-1:])
        to = f" for {entry['subscriber']}" if "subscriber" in entry else ""
        progress(f"{process}: {entry.get('message')}{to}" + (f" ({failure['type']}{where})" if failure else ""))


def load_project(
    folder: Path | None, stage: str | None, articles: Path | None, overrides: Sequence[str] | None
) -> Project:
    """Outside any project, the example."""
    project = Project.load(project_folder(folder, or_example=True), overrides or ()).for_local_run(stage)
    if other_release := mismatch(project.settings.release):  # Allowed, since this is how an upgrade is tried.
        progress(f"Warning: {other_release}")
    if project.settings.stages[project.stage].production:
        progress(f"Using the settings of the production stage {project.stage}. Your tools' actions may be real.")
    if articles is None:
        return project
    if not articles.exists():
        raise SettingsError(f"--articles: there is no file or folder {articles}")
    progress(f"Answering from {articles} as {project.settings.company.name}, with the settings in {project.folder}")
    other = {"path": str(articles.resolve()), "knowledge_base_id": None, "url_template": None}
    source = project.settings.articles.model_copy(update=other)
    return replace(project, settings=project.settings.model_copy(update={"articles": source}))


@contextmanager
def trial_run(project: Project, bedrock: bool, model_endpoint: str | None, **options: Any) -> Iterator[LocalRun]:
    """For `ask` and `eval`, whose handoffs are no business of the team's helpdesk. The sinks do get their turns."""
    quiet = replace(project, settings=project.settings.model_copy(update={"handoffs": Handoffs()}))
    with local_run(quiet, bedrock, model_endpoint, sweep_seconds=None, **options) as run:
        yield run
        run.wait_for_worker()


def local_run(project: Project, bedrock: bool, model_endpoint: str | None, **options: Any) -> LocalRun:
    """Not yet started. From here on, SIGTERM unwinds the command as Ctrl+C does."""
    if bedrock and model_endpoint:
        raise InvalidError("Give either --bedrock or --model-endpoint, not both.")
    if model_endpoint is not None and not _is_http(model_endpoint):
        raise InvalidError(f"--model-endpoint {model_endpoint}: give a URL such as http://127.0.0.1:5200")
    if not bedrock:  # moto opens a boto3 session of its own, which fails on a profile that does not exist.
        for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE"):
            os.environ.pop(name, None)

    from local_cloud.run import LocalRun

    run = LocalRun(project, bedrock=bedrock, model_endpoint=model_endpoint, progress=progress, **options)
    for stop in (signal.SIGINT, signal.SIGTERM):  # SIGINT too, as a shell starts background jobs ignoring it.
        signal.signal(stop, signal.default_int_handler)
    return run


def _is_http(address: str) -> bool:
    import httpx

    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)
