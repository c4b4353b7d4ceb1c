"""Puts one stage's five stacks into a CDK app."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import aws_cdk as cdk
from cdk_nag import AwsSolutionsChecks

from stacks.agent import AgentStack
from stacks.bundles import Bundles, stage_bundles
from stacks.data import DataStack
from stacks.edge import EdgeStack
from stacks.monitoring import MonitoringStack
from stacks.target import Target
from stacks.tracing import TracingStack
from support_crew.aws.deployment import Deployment
from support_crew.errors import CrewError
from support_crew.project import Project
from support_crew.release import installed_release

# They travel with the package, so that a project's own cdk.json never has to follow our releases.
FEATURE_FLAGS = Path(__file__).with_name("feature_flags.json")


def main() -> None:
    app = new_app()
    try:
        project = Project.load(Path(app.node.try_get_context("project") or "."))
        project.require_release()
        project = project.for_stage(app.node.try_get_context("stage"))
        project.require_own_address()
        deployment = project.deployment()
        if deployment.stage.production and project.settings.release is None:
            _report(f'Start crew.toml with release = "{installed_release()}", so that everyone deploys the same code.')
        for warning in project.warnings():
            _report(warning)
        with TemporaryDirectory(prefix="support-crew-") as staging:
            bundles = stage_bundles(project, deployment, Path(staging), Target.aws(_report))
            add_stacks(app, deployment, bundles)
            app.synth()
            for asset in _assets(app):
                bundles.add_packages(asset)
    except (CrewError, OSError) as error:
        _report(f"error: {error}")
        sys.exit(2)


def new_app(outdir: str | None = None) -> cdk.App:
    app = cdk.App(context=json.loads(FEATURE_FLAGS.read_bytes()), outdir=outdir, auto_synth=False)
    cdk.Validations.of(app).add_plugins(AwsSolutionsChecks(app))
    return app


def add_stacks(app: cdk.App, deployment: Deployment, bundles: Bundles) -> None:
    tracing = TracingStack(app, deployment)
    data = DataStack(app, deployment)
    agent = AgentStack(app, deployment, data=data, bundle=bundles.agent)
    edge = EdgeStack(app, deployment, data=data, agent=agent, bundle=bundles.bff, console=bundles.console)
    edge.add_stack_dependency(tracing, "X-Ray refuses the worker's spans until Transaction Search is on")
    MonitoringStack(app, deployment, data=data, agent=agent, edge=edge)


def _assets(app: cdk.App) -> Iterator[Path]:
    """Of this synth. The folder also keeps those of earlier ones."""
    for stack in (each for each in app.node.children if isinstance(each, cdk.Stack)):
        listed = json.loads(Path(app.outdir, f"{stack.artifact_id}.assets.json").read_bytes())
        for asset in (listed["files"] | listed["dockerImages"]).values():
            yield Path(app.outdir, asset["source"].get("path") or asset["source"]["directory"])


def _report(line: str) -> None:
    print(line, file=sys.stderr)
