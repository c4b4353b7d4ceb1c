"""`support-crew eval`: how well the crew handles the team's own cases."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from crew_cli import launch
from crew_cli.commands import playbook
from crew_cli.stage import ProjectOption
from support_crew.errors import InvalidError
from support_crew.settings.rollout import with_mode

BELOW_FLOOR, INCOMPLETE = 1, 3


def evaluate(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="CASES...", help="CSV, xlsx or JSON Lines files, Zendesk exports, or folders of them."),
    ],
    repeat: Annotated[int, typer.Option(metavar="K", min=1, max=20, help="Try each case K times, for pass^k.")] = 1,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run N cases, drawn at random. Default: 200 of an export.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Draw another sample.")] = 0,
    floor: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Exit with 1 if fewer cases pass, such as 0.85.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the run here, as JSON.")] = None,
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="Compare with a saved run.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the run as JSON.")] = False,
    parallel: Annotated[int, typer.Option(metavar="N", min=1, max=16, help="Trials at a time.")] = 2,
    playbook_file: playbook.FileOption = None,
    project: ProjectOption = None,
    stage: launch.StageOption = None,
    articles: launch.ArticlesOption = None,
    bedrock: launch.BedrockOption = False,
    model_endpoint: launch.ModelEndpointOption = None,
    overrides: launch.SetOption = None,
    reach_out: launch.ReachOutOption = False,
) -> None:
    """Run cases through the crew and score it. With BRAINTRUST_API_KEY set, the run is also uploaded."""
    from crew_cli.evaluation import action_names, experiment, report
    from crew_cli.evaluation.case_reader import CaseReader
    from crew_cli.evaluation.customers import UNHURRIED, Customers
    from crew_cli.evaluation.resets import require_safe
    from crew_cli.evaluation.runs import Run, require_savable
    from crew_cli.evaluation.selection import Selection
    from support_crew.store import playbooks, reads

    loaded = launch.load_project(project, stage, articles, [*(overrides or ()), UNHURRIED])
    reader, selection = CaseReader.of(loaded), Selection(sample, seed)
    cases = reader.read(*sources, selection=selection)
    skipped = tuple(selection.skipped.values())
    for line in (*selection.notes, *(f"Skipped {report.skipped(rows)}" for rows in skipped)):
        launch.progress(line)
    unread = tuple(f"{place}: {column}" for column, place in reader.unread.items())
    for column in unread[: report.LISTED]:
        launch.progress(f"Column not read: {column}")
    if floor is not None and not 0 <= floor <= 1:
        raise InvalidError(f"--floor {floor:g}: give a share from 0 to 1, such as 0.85.")
    if floor is not None and not any(case.expects_something for case in cases):
        raise InvalidError(f"--floor: no case in {', '.join(map(str, sources))} expects anything.")
    earlier = Run.read(baseline) if baseline else None
    taught = playbook.read(playbook_file) if playbook_file else None
    if save:
        require_savable(save)
    require_safe(loaded)
    tools = loaded.settings.tools
    if (tools.file or tools.mcp) and (named := {case.customer for case in cases} - {None}):
        launch.progress(f"Your tools will run, actions included, for the customers that cases name ({len(named):,})")
    if key := os.environ.get("BRAINTRUST_API_KEY"):
        launch.progress("BRAINTRUST_API_KEY is set, so the cases and the replies will be uploaded to Braintrust")
        experiment.sign_in(key)

    live = replace(loaded, settings=with_mode(loaded.settings, "live"))  # A held draft could not be scored.
    with launch.trial_run(live, bedrock, model_endpoint, reach_out=reach_out) as local:
        if taught:
            playbooks.publish(local.table, reads.OPERATOR, 0, taught.words_only())
        if any(case.expected.checks_actions for case in cases):
            cases = action_names.spelt_as_declared(cases, action_names.declared(local))
        run = experiment.run_cases(Customers(local), cases, repeat=repeat, parallel=parallel, upload=bool(key))
    run = run.but(
        unread_columns=unread,
        skipped=skipped,
        notes=tuple(selection.notes),
        baseline=earlier.compare(run.results, repeat) if earlier else None,
    )
    try:
        if save:
            run.write(save)
    finally:
        print(run.as_json() if as_json else report.render(run))

    if run.summary.not_scored:
        launch.progress(f"The run is incomplete: {run.summary.not_scored:,} of {len(cases):,} cases were not scored.")
        raise typer.Exit(INCOMPLETE)
    passed = run.summary.passed
    if floor is not None and (passed.rate or 0) < floor:
        launch.progress(f"{passed.count:,} of {passed.of:,} cases passed, which is below the floor of {floor:g}.")
        raise typer.Exit(BELOW_FLOOR)
