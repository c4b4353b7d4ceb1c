"""How a command finds its project, and the stage, deployed or local, that it works on."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from support_crew.aws.deployment import Deployment, Outputs
from support_crew.errors import ForbiddenError, InvalidError, NotFoundError, SettingsError, UnavailableError
from support_crew.project import Project

if TYPE_CHECKING:
    import boto3


ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The folder with crew.toml. Default: the current folder's project."),
]
StageOption = Annotated[
    str | None, typer.Option("--stage", metavar="NAME", help="A stage in crew.toml. Default: the first.")
]
LocalOption = Annotated[bool, typer.Option("--local", help="Use the running `support-crew local` instead of AWS.")]
ReadyFileOption = Annotated[
    Path | None,
    typer.Option("--ready-file", metavar="FILE", help="Use the local run that wrote this file. Implies --local."),
]

LOCAL_STAND_IN = "Local run: AWS is a stand-in, and so are the model and its dollars unless it was given --bedrock."


@dataclass(frozen=True)
class RunningStage:
    session: boto3.Session
    deployment: Deployment
    outputs: Outputs
    ready: dict[str, Any] | None = None
    """What a local run's ready file holds."""


def example_folder() -> Path:
    package = Path(__file__).parent
    return package / "example" if (package / "example").is_dir() else package.parent / "example"


def project_folder(named: Path | None, *, or_example: bool = False) -> Path:
    """The named folder, else the current one if it has a crew.toml, else the one that its cdk.json points at."""
    if named:
        return named
    if Path("crew.toml").is_file():
        return Path()
    if pointed_at := _cdk_project(Path("cdk.json")):
        return pointed_at
    if or_example:
        return example_folder()
    raise SettingsError(
        f"There is no crew.toml in {Path.cwd()}. Name a project with --project DIR, "
        "or make one with `support-crew init DIR`."
    )


def default_ready_file(project: Path) -> Path:
    return project / ".support-crew" / "local.json"


def local_hint(project: Path) -> str:
    """For a command that could not reach AWS. A run's ready file goes when it stops."""
    return " A local run is going: add --local to use that." if default_ready_file(project).exists() else ""


def find_stage(
    project: Path | None, stage: str | None, local: bool = False, ready_file: Path | None = None
) -> RunningStage:
    """Takes the four shared options as they were given."""
    import boto3

    local = local or ready_file is not None
    loaded = Project.load(project_folder(project, or_example=local))
    if local:
        names = [stage] if stage else [None, *loaded.settings.stages]  # The run may have been given any of them.
        deployments = (loaded.for_local_run(name).deployment(stand_in=LOCAL_STAND_IN) for name in names)
        return _local_stage(deployments, ready_file or default_ready_file(loaded.folder))
    deployment = loaded.deployment(stage)
    try:
        with aws_errors():
            session = boto3.Session(region_name=deployment.stage.region)
            outputs = _outputs(session, deployment)
    except UnavailableError as error:
        raise UnavailableError(f"{error}{local_hint(loaded.folder)}") from None
    if outputs is None:
        raise NotFoundError(
            f"Stage {deployment.stage_name} is not deployed in {deployment.stage.region} of this AWS account. "
            f"Deploy it with `cdk deploy --all -c stage={deployment.stage_name}`, or add --local for a local run."
        )
    expected, found = deployment.stage.account, outputs.runtime_arn.split(":")[4]
    if expected and found != expected:
        raise ForbiddenError(
            f"Stage {deployment.stage_name} belongs to account {expected}, but these credentials are for {found}. "
            "Choose others with AWS_PROFILE."
        )
    return RunningStage(session, deployment, outputs)


@contextmanager
def aws_errors() -> Iterator[None]:
    """Turns what boto3 raises into errors that the command prints."""
    try:
        yield
    except NoCredentialsError:
        raise ForbiddenError(
            "No AWS credentials were found. Sign in with the AWS CLI or set AWS_PROFILE, "
            "or add --local for a local run."
        ) from None
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"{error}\nCheck the AWS credentials in use and what they may do.") from None


def _cdk_project(file: Path) -> Path | None:
    if not file.is_file():
        return None
    try:
        return Path(json.loads(file.read_bytes())["context"]["project"])
    except (KeyError, TypeError):
        return None
    except ValueError as error:
        raise SettingsError(f"{file}: {error}") from None


def _local_stage(deployments: Iterable[Deployment], ready_file: Path) -> RunningStage:
    from botocore.config import Config

    from local_cloud.loopback import is_loopback
    from local_cloud.session import LocalSession

    remedy = "Start `support-crew local`, or name its ready file with --ready-file."
    try:
        ready = json.loads(ready_file.read_bytes())
        aws_url = str(ready["aws_url"])
    except OSError:
        raise NotFoundError(f"No local run has written {ready_file}. {remedy}") from None
    except (ValueError, KeyError, TypeError):
        raise InvalidError(f"{ready_file} is not the ready file of a local run. {remedy}") from None
    if not is_loopback(aws_url):
        raise InvalidError(f"{ready_file}: aws_url is not on this machine. {remedy}")

    tried = []
    for deployment in deployments:
        session = LocalSession(aws_url, deployment.stage.region)
        try:
            outputs = _outputs(session, deployment, Config(retries={"total_max_attempts": 1}, read_timeout=10))
        except BotoCoreError:
            raise UnavailableError(f"The local run that wrote {ready_file} has stopped. {remedy}") from None
        if outputs:
            return RunningStage(session, deployment, outputs, ready)
        tried.append(deployment.prefix)
    raise NotFoundError(
        f"The local run at {ready.get('url')} is not running {' or '.join(dict.fromkeys(tried))}. "
        "Name the project that it runs with --project."
    )


def _outputs(session: boto3.Session, deployment: Deployment, config: Any = None) -> Outputs | None:
    ssm = session.client("ssm", config=config)
    try:
        return Outputs.model_validate_json(ssm.get_parameter(Name=deployment.outputs_parameter)["Parameter"]["Value"])
    except ssm.exceptions.ParameterNotFound:
        return None
