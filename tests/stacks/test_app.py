import json
import subprocess
import sys

import pytest

from support_crew.release import mismatch
from tests.kit.synth import offline_environment


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "error"),
    [
        (
            'stages.dev.artifact = "tarball"',
            "stages.dev.artifact: Input should be 'container' or 'zip' (found 'tarball')",
        ),
        ('release = "99.0.0"', mismatch("99.0.0")),
        (
            'email.address = "help@shop.example"\nstages.dev.region = "us-east-1"\nstages.prod.region = "us-east-1"',
            "email.address: stages dev and prod cannot share help@shop.example. "
            "Give each its own, or only one of them any, under [stages.NAME.email].",
        ),
    ],
    ids=["bad value", "another release", "one address for two stages"],
)
def test_a_bad_setting_names_its_file_key_and_values_with_no_traceback(tmp_path, setting, error):
    settings = f'company.name = "Shop"\ncategories.all.description = "All."\n{setting}\n'
    (tmp_path / "crew.toml").write_text(settings)
    (tmp_path / "stacks.py").write_text("raise SystemExit('A module of the project took the place of ours.')")
    done = subprocess.run(
        [sys.executable, "-P", "-m", "stacks"],
        cwd=tmp_path,
        env=offline_environment(CDK_CONTEXT_JSON=json.dumps({"stage": "dev"})),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert done.stderr.endswith(f"error: crew.toml: {error}\n")
