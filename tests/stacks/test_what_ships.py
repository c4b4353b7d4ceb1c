"""The staged bundles serve a turn, started as AWS starts them, with stand-ins for the services around them."""

import json
import platform
import re
import subprocess

import pytest

from local_cloud.loopback import Response
from local_cloud.processes import OFFLINE, Command
from local_cloud.run import LocalRun
from stacks.bundles import stage_bundles
from stacks.target import PYTHON, Target
from support_crew.project import Project
from support_crew.store import outbox
from tests.kit.receiver import Receiver
from tests.kit.synth import EMULATION, shipped_stage

pytestmark = pytest.mark.slow

ARM64 = EMULATION / "arm64"
HOST_PYTHON = EMULATION / "host" / "bin" / "python3.13"
QUESTION = "How do I return something that I bought?"


@pytest.fixture(autouse=True)
def _installed():
    assert HOST_PYTHON.exists(), "Run .ci/install-arm64 first."


@pytest.fixture
def on_arm64(tmp_path):
    """Variables under which `python` is an arm64 one that knows no packages, and says what it imports."""
    python = tmp_path / "python"
    sysroot = ARM64 / "aarch64-conda-linux-gnu" / "sysroot"
    python.write_text(
        f'#!/bin/sh\nexec qemu-aarch64-static -cpu neoverse-n1 -L {sysroot} {ARM64}/bin/python3.13 -S "$@"'
    )
    python.chmod(0o755)
    return {
        "PATH": f"{tmp_path}:/usr/bin:/bin",
        "LD_LIBRARY_PATH": str(ARM64 / "lib"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": "",
        "PYTHONVERBOSE": "1",
    }


def from_template(stage, process):
    """Its variables, but for references and addresses, where the local run puts its stand-ins'."""
    return {
        name: value
        for name, value in stage.environment(process).items()
        if not re.search("<|https://", value) and name not in ("CREW_HOST", "CREW_PORT")
    }


def as_a_container(on_arm64):
    stage = shipped_stage()
    bundle = stage.bundle("agent_container")
    last_stage = (bundle / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    instructions = dict(re.findall(r"^([A-Z]+) (.*)$", last_stage, re.MULTILINE))
    assert instructions["COPY"].endswith(f" . {instructions['WORKDIR']}")
    assert instructions["EXPOSE"] == stage.environment("agent")["CREW_PORT"]
    image = dict(pair.split("=") for pair in instructions["ENV"].split())
    return bundle, Command(json.loads(instructions["CMD"]), on_arm64 | image | from_template(stage, "agent"), bundle)


def as_a_zip(on_arm64):
    stage = shipped_stage("zip")
    bundle = stage.bundle("agent_container")
    artifact = stage.properties("AWS::BedrockAgentCore::Runtime")["AgentRuntimeArtifact"]["CodeConfiguration"]
    [entry_point] = artifact["EntryPoint"]
    return bundle, Command(["python", bundle / entry_point], on_arm64 | from_template(stage, "agent"), bundle.parent)


def assert_loaded_only_bytecode(bundle, output):
    loaded = re.findall(rf"^# code object from '?{bundle}/(.*?)'?$", "\n".join(output), re.MULTILINE)
    assert len(loaded) > 100
    assert [file for file in loaded if not file.endswith(".pyc")] == []


def assert_answers(run):
    reply = run.client().ask(QUESTION)["messages"][-1]
    assert reply["role"] == "crew"
    assert reply["citations"]
    assert [call.metadata["agent"] for call in run.model.calls] == ["triage", "resolver", "reviewer"]


@pytest.mark.parametrize("artifact", [as_a_container, as_a_zip])
def test_the_arm64_bundles_serve_a_turn(example, on_arm64, artifact):
    stage = shipped_stage()
    agent_bundle, agent = artifact(on_arm64)
    bff_bundle = stage.bundle("bff_lambda")
    handler = bff_bundle / stage.properties("AWS::Lambda::Function", "Bff")["Handler"]
    bff = Command([handler], on_arm64 | from_template(stage, "bff") | {"LAMBDA_TASK_ROOT": str(bff_bundle)})
    with LocalRun(Project.load(example), agent=agent, bff=bff, sweep_seconds=None) as run:
        assert_answers(run)
        assert run.client().get(stage.environment("bff")["AWS_LWA_READINESS_CHECK_PATH"]).is_success
        if artifact is as_a_container:
            assert_loaded_only_bytecode(agent_bundle, run.agent.output)
        assert_loaded_only_bytecode(bff_bundle, run.bff.output)


def invoke_on_arm64(run, on_arm64, process, event):
    """Calls the template's handler once, in a new process. Returns its answer."""
    stage = shipped_stage()
    bundle = stage.bundle("bff_lambda")
    module, _, function = stage.properties("AWS::Lambda::Function", process.title())["Handler"].rpartition(".")
    stand_ins = {
        "<Table>": run.outputs.table,
        "<Files>": run.outputs.bucket,
        "<Memory.MemoryId>": run.outputs.memory_id,
        "<Runtime.AgentRuntimeArn>": run.outputs.runtime_arn,
        "<Handoffs>": run.session.client("sns").create_topic(Name="handoffs")["TopicArn"],
    }
    variables = {name: stand_ins.get(value, value) for name, value in stage.environment(process).items()}
    variables["CREW_TRACES_URL"] = run.options.traces_url
    aws = {"AWS_ACCESS_KEY_ID": "arm64", "AWS_DEFAULT_REGION": "us-east-1", "AWS_ENDPOINT_URL": run.aws_url}
    done = subprocess.run(
        ["python", "-c", f"import json, {module}; print(json.dumps({module}.{function}({event!r}, None)))"],
        cwd=bundle,
        env=OFFLINE | on_arm64 | aws | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert_loaded_only_bytecode(bundle, done.stderr.splitlines())
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture
def undelivered(example):
    """A run with a handoff that its own worker never heard of, the records that it missed, and a sink."""
    with Receiver() as sink, LocalRun(Project.load(example), sweep_seconds=None, traces_url=sink.traces_url) as run:
        records = []
        run.stream.faults.add("lost", times=None, when=lambda batch: records.extend(batch) or True)
        assert run.client().ask("I want to talk to a person.")["status"] == "with_human"
        assert run.wait_for_worker()
        yield run, records, sink


def test_the_arm64_worker_delivers_a_handoff_and_its_trace(undelivered, on_arm64):
    run, records, sink = undelivered
    started = []
    run.aws.invoke = lambda given: started.append(json.loads(given["Payload"])) or Response(202)
    assert invoke_on_arm64(run, on_arm64, "worker", {"Records": records}) == {"batchItemFailures": []}
    for event in started:
        invoke_on_arm64(run, on_arm64, "worker", event)
    assert (len(run.aws.published), len(sink.requests["cloudwatch"]), outbox.count(run.table)) == (1, 1, 0)


def test_the_arm64_sweeper_delivers_what_the_worker_missed(undelivered, on_arm64):
    run, _, sink = undelivered
    invoke_on_arm64(run, on_arm64, "sweeper", {})
    assert (len(run.aws.published), len(sink.requests["cloudwatch"]), outbox.count(run.table)) == (1, 1, 0)


def test_bundles_staged_for_this_machine_serve_a_turn_with_nothing_else_on_the_path(example, tmp_path):
    project = Project.load(example)
    target = Target(f"{platform.machine()}-manylinux_2_28", PYTHON, str(HOST_PYTHON), tmp_path / "cache", print)
    bundles = stage_bundles(project, project.deployment(), tmp_path, target)
    bundles.add_packages(bundles.agent), bundles.add_packages(bundles.bff)
    alone = {"CREW_PROJECT": "project", "PYTHONPATH": ""}
    agent = Command([HOST_PYTHON, "-S", "-m", "agent_container"], alone, bundles.agent)
    bff = Command([HOST_PYTHON, "-S", "-m", "bff_lambda"], alone, bundles.bff)
    with LocalRun(project, agent=agent, bff=bff, sweep_seconds=None) as run:
        assert_answers(run)
