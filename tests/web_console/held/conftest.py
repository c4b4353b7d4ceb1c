"""A shop whose refunds are judged by what its payment service really paid."""

from pathlib import Path

import pytest

from local_cloud.run import LocalRun
from support_crew.project import Project
from tests.kit.refunds import Case, Payments


@pytest.fixture(scope="session")
def shared_run(example, tmp_path_factory):
    settings = [f'articles.path="{example / "articles"}"', f'tools.settings.folder="{tmp_path_factory.mktemp("pay")}"']
    with LocalRun(Project.load(Path(__file__).parent / "project", settings)) as run:
        yield run


@pytest.fixture(autouse=True)
def payments(run):
    payments = Payments(Path(run.deployment.settings.tools.settings["folder"]))
    payments.set(ledger="", mood="", receipt="", approve_above="50")
    yield payments
    payments.set(mood="")


@pytest.fixture
def case(run, visitors):
    return lambda prices=None, **draft: Case(run, visitors, {"jacket": 149} if prices is None else prices, **draft)
