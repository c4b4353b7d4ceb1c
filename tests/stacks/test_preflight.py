"""The check that the agent starts. The bundle here has only the names of packages; test_bundles.py uses real ones."""

import sys

import pytest

from knowledge.index.build import build_index
from local_cloud.loopback import Response, Server
from stacks.preflight import check_agent
from stacks.target import ARM64, PYTHON, Target
from support_crew.aws.deployment import INDEX_FOLDER
from support_crew.errors import SettingsError
from support_crew.project import Project

TOOL = '''
from support_crew.tools import Context, tool

@tool()
def greet(context: Context) -> str:
    """Says hello."""
'''
IN_THE_BUNDLE = ("support_crew/__init__.py", "boto3/__init__.py", "google/protobuf/__init__.py", "six.py")


@pytest.fixture(scope="module")
def empty_bundle(tmp_path_factory):
    bundle, articles = tmp_path_factory.mktemp("bundle"), tmp_path_factory.mktemp("articles")
    for name in IN_THE_BUNDLE:
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        (bundle / name).touch()
    (articles / "hours.md").write_text("# Hours\n\nWe are open all day.")
    return bundle, articles


@pytest.fixture
def check(example, empty_bundle, tmp_path):
    bundle, articles = empty_bundle

    def check(code, interpreter=None):
        """Returns the warnings."""
        (tmp_path / "tools.py").write_text(code)
        project, staged, said = Project.load(example, [f"tools.file={tmp_path / 'tools.py'}"]), bundle / "project", []
        project.deployment().write(staged)
        project.copy_code(staged)
        if not (staged / INDEX_FOLDER).exists():
            build_index(articles, project.settings.articles, staged / INDEX_FOLDER, print)
        check_agent(project.deployment(), [bundle], staged, Target(ARM64, PYTHON, interpreter, tmp_path, said.append))
        assert list(staged.rglob("__pycache__")) == []
        return said

    return check


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import os, stripe", "line 1 imports stripe, .* Add its package to tools.requirements"),
        ("import rich.console", "imports rich.console"),  # The command has it, and the agent does not.
        ("def later():\n    from stripe import Refund", "line 2 imports stripe"),
        ("from google.cloud import storage", "imports google.cloud"),
        ("from . import shop", r"imports \., .* No other file of the project is deployed"),
        ("def greet(:", "line 1 is not valid Python"),
    ],
)
def test_an_import_that_the_bundle_lacks_is_refused_with_its_line(check, code, message):
    with pytest.raises(SettingsError, match=message):
        check(code + TOOL)


def test_tools_that_load_pass_whatever_they_print_and_however_they_import(check):
    code = """
import json, threading, boto3, google.protobuf
try:
    import stripe
except ImportError:
    print("No stripe")
if __name__ == "__main__":
    import pytest
def later():
    import six.moves
orders = boto3.resource("dynamodb").Table("orders")
threading.Thread(target=threading.Event().wait).start()
"""
    assert check(code + TOOL) == []


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f"import os\nos.environ['DEPLOYERS_KEY']{TOOL}", "line 2 stops the agent from starting: KeyError: 'DEPLOYERS"),
        pytest.param(TOOL.replace('"""Says hello."""', "pass"), "greet: it needs a docstring", marks=pytest.mark.slow),
        pytest.param("import os\nos._exit(3)", "exited as it started, with status 3", marks=pytest.mark.slow),
    ],
    ids=["raises", "bad tool", "exits"],
)
def test_tools_that_do_not_load_are_refused(check, monkeypatch, code, message):
    monkeypatch.setenv("DEPLOYERS_KEY", "set only here")
    with pytest.raises(SettingsError, match=message):
        check(code)


@pytest.mark.slow
def test_tools_that_connect_as_they_load_are_stopped_and_only_warned_of(check):
    requests = []
    with Server(0) as server:
        server.serve(lambda request: requests.append(request) or Response(200))
        [warning] = check(f"import urllib.request\nurllib.request.urlopen({server.url!r}){TOOL}")
    assert ("uses the network" in warning, requests) == (True, [])


def test_syntax_that_only_the_targets_python_knows_is_only_warned_of(check):
    [warning] = check("def greet(:", interpreter=sys.executable)
    assert "too old" in warning
