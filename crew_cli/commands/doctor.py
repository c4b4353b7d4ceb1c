"""`support-crew doctor`: is the account ready for a deploy, and does a deployed stage work?"""

import json
import textwrap
from dataclasses import asdict, replace
from typing import Annotated

import typer

from crew_cli.operating import JsonOption
from crew_cli.stage import (
    LocalOption,
    ProjectOption,
    ReadyFileOption,
    RunningStage,
    StageOption,
    find_stage,
    local_hint,
    project_folder,
)
from support_crew.project import Project

INDENT = " " * 28


def doctor(
    turn: Annotated[
        bool, typer.Option("--turn/--no-turn", help="On a deployed stage, run two real turns, which cost a few cents.")
    ] = True,
    wait: Annotated[
        int, typer.Option(min=0, max=3600, metavar="SECONDS", help="How long deliveries, spans and metrics may take.")
    ] = 300,
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Check the AWS account, and the stage once it is deployed. Exits with 1 if a check fails."""
    from crew_cli.doctor import examination

    if local or ready_file:
        running = _with_its_zendesk(find_stage(project, stage, local, ready_file))
        deployment, examined = running.deployment, examination.of_local_run(running, turn, wait)
    else:
        deployment = Project.load(project_folder(project)).deployment(stage)
        examined = examination.of_aws(deployment, lambda: find_stage(project, stage), turn, wait)
    findings = []
    for finding in examined:
        findings.append(finding)
        if not as_json:
            print(f"{finding.status:<6}{finding.check:<22}{textwrap.indent(finding.detail, INDENT).lstrip()}")
            print(f"{INDENT}Remedy: {finding.remedy}\n" if finding.remedy else "", end="", flush=True)
    failed = sum(finding.status == "fail" for finding in findings)
    if as_json:
        report = {"ok": not failed, "checks": list(map(asdict, findings)), "stand_in": deployment.stand_in}
        print(json.dumps(report, indent=2))
    else:
        verdict = f"{failed} of {len(findings)} checks failed." if failed else "No check failed."
        if any(each.check == "credentials" and each.status == "fail" for each in findings):
            verdict += local_hint(project_folder(project))
        print("", *filter(None, [verdict, deployment.stand_in]), sep="\n")
    raise typer.Exit(1 if failed else 0)


def _with_its_zendesk(running: RunningStage) -> RunningStage:
    """`local --zendesk` uses a stand-in that the project does not name."""
    from local_cloud.staging import with_zendesk_at

    if not (running.ready and (url := running.ready.get("zendesk_url"))):
        return running
    return replace(
        running, deployment=running.deployment.but(settings=with_zendesk_at(url, running.deployment.settings))
    )
