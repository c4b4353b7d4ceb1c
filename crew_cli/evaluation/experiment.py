"""Runs the cases as a Braintrust experiment, which stays on this machine unless there is a key."""

import asyncio
import math
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import braintrust
from braintrust import framework
from braintrust.git_fields import GitMetadataSettings

from crew_cli.evaluation.cases import Case, Expected
from crew_cli.evaluation.customers import Customers
from crew_cli.evaluation.runs import Run
from crew_cli.evaluation.scores import Result, judge, summarise, why_not_scored
from crew_cli.evaluation.trials import Trial
from support_crew.errors import UnavailableError
from support_crew.record import now

Json = dict[str, Any]


def sign_in(key: str) -> None:
    """Before the run, so that a wrong key costs no model call."""
    try:
        braintrust.login(api_key=key)
    except Exception as error:
        raise UnavailableError(
            f"Cannot sign in to Braintrust: {error}\nCheck BRAINTRUST_API_KEY, or unset it to run offline."
        ) from None


def run_cases(customers: Customers, cases: Sequence[Case], *, repeat: int, parallel: int, upload: bool = False) -> Run:
    local = customers.run
    models = {agent: model.id for agent, model in local.deployment.models.items()}
    stand_in = None if local.options.bedrock else local.deployment.stand_in
    if local.project.settings.tools.reset:
        parallel = 1  # A reset would undo another trial's actions.
    # Kept apart from Eval's own results, which are lost if the upload fails after the last trial.
    trials: list[list[Trial]] = [[] for _ in cases]
    threads = ThreadPoolExecutor(parallel)

    async def task(input: object, hooks: Any) -> Json:
        trial = await asyncio.wrap_future(threads.submit(customers.converse, cases[hooks.metadata["case"]]))
        trials[hooks.metadata["case"]].append(trial)
        return trial.model_dump(mode="json")

    data = [
        braintrust.EvalCase(
            input=case.goal or list(map(str, case.messages)),
            expected=case.expected.model_dump(mode="json"),
            metadata={"case": number, "id": case.id, "customer": case.customer},
        )
        for number, case in enumerate(cases)
    ]
    _hide_bars("async_tqdm", *([] if sys.stderr.isatty() else ["std_tqdm"]))
    try:
        braintrust.Eval(
            local.project.settings.name,
            data=data,
            task=task,
            scores=[checks],
            trial_count=repeat,
            max_concurrency=parallel,
            metadata={"models": models, "stand_in": stand_in},
            no_send_logs=not upload,
            reporter=braintrust.Reporter("quiet", report_eval=lambda *_, **__: True, report_run=lambda *_, **__: True),
            git_metadata_settings=GitMetadataSettings(collect="none"),
            summarize_scores=False,
            enable_cache=False,
        )
    except Exception as error:
        if any(len(own) < repeat for own in trials):
            raise UnavailableError(f"Braintrust could not run the experiment: {error}") from None
        print(f"The upload to Braintrust failed, but the run is complete: {error}", file=sys.stderr)
    finally:
        threads.shutdown(wait=False)  # After Ctrl+C, a trial in flight ends when the local run stops.
    results = tuple(Result(case=case, trials=tuple(own)) for case, own in zip(cases, trials, strict=True))
    summary = summarise(results, repeat)
    return Run(at=now(), models=models, stand_in=stand_in, repeat=repeat, summary=summary, results=results)


def _hide_bars(*names: str) -> None:
    """Eval has no option for this. Its first bar only counts the cases, and in a log the second is noise."""
    for name in names:
        setattr(framework, name, partial(getattr(framework, name), delay=math.inf))


async def checks(input: object, output: Json, expected: Json) -> list[braintrust.Score]:
    trial, labels = Trial.model_validate(output), Expected.model_validate(expected)
    found = {} if why_not_scored(labels, trial) else judge(labels, trial)
    if found:
        found["passed"] = all(found.values())
    return [braintrust.Score(name=name, score=float(right)) for name, right in found.items()]
