"""`support-crew pause` and `resume`: send every ticket to people, and stop doing so."""

import json

from crew_cli.operating import JsonOption, operator, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, RunningStage, StageOption, find_stage

MEANING = {
    True: "paused. Each new message goes to a person and calls no model. Turns that are running will finish.",
    False: "running. Tickets that went to people stay with them until they are handed back.",
}


def pause(
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Send every new message to a person. It takes effect at once, with no deploy."""
    _switch(find_stage(project, stage, local, ready_file), paused=True, as_json=as_json)


def resume(
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Let the crew answer again after a pause."""
    _switch(find_stage(project, stage, local, ready_file), paused=False, as_json=as_json)


def _switch(running: RunningStage, *, paused: bool, as_json: bool) -> None:
    from support_crew.store import playbooks

    with table_of(running) as table:
        changed = playbooks.set_paused(table, operator(running), paused)
    name = running.deployment.prefix
    if as_json:
        print(json.dumps({"deployment": name, "local": bool(running.ready), "paused": paused, "changed": changed}))
    else:
        print(f"{'The local run of ' * bool(running.ready)}{name} {'is now' if changed else 'was already'}", end=" ")
        print(MEANING[paused])
