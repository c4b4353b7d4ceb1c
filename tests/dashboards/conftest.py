"""A day of real local turns, and the default stage's alarms."""

import pytest

from tests.dashboards.synthesised import alarms_of
from tests.kit.observed import observed
from tests.kit.synth import default_stage


@pytest.fixture
def day(pytestconfig):
    return observed(pytestconfig)


@pytest.fixture
def alarms():
    return alarms_of(default_stage())
