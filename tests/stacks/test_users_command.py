"""`support-crew users`, and through it how every command finds its stage."""

import json
import socket

import boto3
import pytest
from moto import mock_aws
from typer.testing import CliRunner

from crew_cli.main import build
from crew_cli.stage import project_folder
from support_crew.aws.deployment import Outputs
from support_crew.errors import CrewError

SETTINGS = """
company.name = "Shop"
categories.general.description = "Anything."
stages.dev.region = "eu-west-1"
stages.live = {region = "eu-west-1", account = "999999999999"}
stages.unborn.region = "eu-west-1"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "crew.toml").write_text(SETTINGS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def pool(project):
    mock = mock_aws()
    mock.start(reset=False)  # A reset would also empty the shared local run, whose moto is in this process.
    session = boto3.Session(region_name="eu-west-1")
    cognito = session.client("cognito-idp")
    pool_id = cognito.create_user_pool(PoolName="pool")["UserPool"]["Id"]
    for group in ("staff", "lead"):
        cognito.create_group(UserPoolId=pool_id, GroupName=group)
    outputs = Outputs(
        url="https://desk.example.com",
        console_client_id="console",
        user_pool_id=pool_id,
        table="table",
        memory_id="memory",
        runtime_arn="arn:aws:bedrock-agentcore:eu-west-1:123456789012:runtime/crew-AbCdEf1234",
    )
    for stage in ("dev", "live"):
        name = f"/support-crew/support-crew/{stage}/outputs"
        session.client("ssm").put_parameter(Name=name, Type="String", Value=outputs.model_dump_json(), Overwrite=True)
    yield cognito, pool_id
    mock.stop(remove_data=False)


def users(*arguments):
    return CliRunner().invoke(build(), ["users", *arguments], catch_exceptions=False).stdout


def roles():
    return {line.split("\t")[3]: line.split("\t")[1] for line in users("list").splitlines()}


def test_the_first_person_is_invited_and_told_where_to_sign_in(pool):
    said = users("add", " Ada@Example.com", "--staff")
    assert (
        said == "ada@example.com (staff) was invited with a temporary password. Sign in at https://desk.example.com/\n"
    )
    users("add", "grace@example.com")
    assert roles() == {"ada@example.com": "staff", "grace@example.com": "customer"}


@pytest.mark.parametrize(("option", "role"), [("--staff", "lead"), ("--no-lead", "staff"), ("--no-staff", "customer")])
def test_a_lead_is_staff_too(pool, option, role):
    assert "(lead)" in users("add", "ada@example.com", "--lead")
    cognito, pool_id = pool
    cognito.admin_set_user_password(
        UserPoolId=pool_id, Username="ada@example.com", Password="Her-own-choice-1", Permanent=True
    )
    assert f"({role})" in users("add", "ada@example.com", option)
    assert roles() == {"ada@example.com": role}


def test_users_are_listed_on_a_stage_that_was_deployed_before_there_were_leads(pool):
    cognito, pool_id = pool
    users("add", "ada@example.com", "--staff")
    cognito.delete_group(UserPoolId=pool_id, GroupName="lead")
    assert roles() == {"ada@example.com": "staff"}


def test_a_lost_invitation_is_sent_again(pool):
    users("add", "ada@example.com")
    assert "was invited again" in users("add", "ada@example.com")


def test_adding_again_changes_the_role_only_when_asked(pool):
    cognito, pool_id = pool
    users("add", "ada@example.com", "--staff")
    cognito.admin_set_user_password(
        UserPoolId=pool_id, Username="ada@example.com", Password="Her-own-choice-1", Permanent=True
    )
    assert "(staff) already has a password" in users("add", "ada@example.com")
    assert "(customer) already has a password" in users("add", "ada@example.com", "--no-staff")


@pytest.mark.parametrize(("email", "verified"), [("ada@example.com", "false"), ("other@example.com", "true")])
def test_somebody_who_only_took_the_name_is_not_made_staff(pool, email, verified):
    cognito, pool_id = pool
    attributes = [{"Name": "email", "Value": email}, {"Name": "email_verified", "Value": verified}]
    cognito.admin_create_user(UserPoolId=pool_id, Username="ada@example.com", UserAttributes=attributes)
    with pytest.raises(CrewError, match="has not shown that the address is theirs"):
        users("add", "ada@example.com", "--staff")
    assert roles() == {"ada@example.com": "customer"}


def test_removing_a_person_says_how_to_erase_their_tickets(pool):
    users("add", "ada@example.com")
    customer = users("list").split("\t")[0]
    assert f"support-crew erase {customer}" in users("remove", "ada@example.com")
    assert roles() == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "ada"], "not an email address"),
        (["add", "ada\x1b[2J@example.com"], r"'ada\\x1b\[2J@example.com' is not an email address"),
        (["remove", "nobody@example.com"], "not a user of stage dev"),
        (["list", "--stage", "test"], "the stages are dev, live, unborn"),
        (["list", "--stage", "unborn"], "not deployed in eu-west-1.*cdk deploy --all -c stage=unborn"),
        (["list", "--stage", "live"], "belongs to account 999999999999, but these credentials are for 123456789012"),
        (["list", "--local"], "No local run has written .*local.json. Start `support-crew local`"),
        (["list", "--ready-file", "crew.toml"], "not the ready file of a local run"),
    ],
)
def test_each_mistake_is_named_with_its_remedy(pool, arguments, message):
    with pytest.raises(CrewError, match=message):
        users(*arguments)


def test_missing_credentials_are_named(project, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(CrewError, match="No AWS credentials were found"):
        users("list")


def test_a_ready_file_that_outlived_its_run_is_named(project, unused_port):
    (project / "ready.json").write_text(json.dumps({"aws_url": f"http://127.0.0.1:{unused_port}"}))
    with pytest.raises(CrewError, match="has stopped"):
        users("list", "--ready-file", "ready.json")


@pytest.fixture
def unused_port():
    with socket.socket() as held:  # Bound but not listening, so nobody else can take it.
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_project_is_the_current_folder_then_its_cdk_jsons_then_perhaps_the_example(tmp_path, monkeypatch, example):
    monkeypatch.chdir(tmp_path)
    assert project_folder(None, or_example=True) == example
    with pytest.raises(CrewError, match="--project DIR"):
        project_folder(None)
    (tmp_path / "cdk.json").write_text(json.dumps({"context": {"project": "desk"}}))
    assert project_folder(None, or_example=True).resolve() == tmp_path / "desk"
    (tmp_path / "crew.toml").touch()
    assert project_folder(None).resolve() == tmp_path
