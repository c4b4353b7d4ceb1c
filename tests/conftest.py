import gc
import os
from functools import cache

import botocore.session
import pytest
from hypothesis import HealthCheck, settings

# Before anything imports a library that calls out by default.
for name in [name for name in os.environ if name.startswith(("AWS_", "BRAINTRUST_", "SENTRY_", "OTEL_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    CDK_DISABLE_CLI_TELEMETRY="true",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    UV_PYTHON_DOWNLOADS="never",
)

# The stand-ins, the CDK and cfn-lint make a large heap, which Python would search for cycles a fifth of the time.
gc.set_threshold(100_000, 20, 100)
botocore.session.create_loader = cache(botocore.session.create_loader)  # Or each session reads AWS's models again.

# Tests that share a costly fixture go to one process of pytest-xdist, and the others go by file.
TOGETHER = {
    "stacks": "synth",
    "dashboards": "synth",
    "telemetry": "synth",
    "test_doctor": "synth",
    "team": "team",
    "channels": "channels",
    "held": "held",
    "accounts": "accounts",
}

ONE_BY_ONE = {"test_fault_run", "test_install"}  # Each takes a minute or more, and they share nothing.

pytest_plugins = ["tests.kit.run", "tests.kit.playbook"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        file, folder = item.path.stem, item.path.parent.name
        if file not in ONE_BY_ONE:
            item.add_marker(pytest.mark.xdist_group(TOGETHER.get(file) or TOGETHER.get(folder) or f"{folder}-{file}"))


@pytest.fixture(scope="session")
def example(pytestconfig):
    return pytestconfig.rootpath / "example"
