"""`support-crew users`: the people in a stage's own user pool."""

import re
from contextlib import suppress
from typing import Annotated, Any

import typer

from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, aws_errors, find_stage
from support_crew.aws.deployment import LEAD_GROUP, STAFF_GROUP
from support_crew.errors import ConflictError, InvalidError, NotFoundError

Email = Annotated[str, typer.Argument(metavar="EMAIL", help="The address that the person signs in with.")]

commands = typer.Typer(help="Add, list and remove the people who can sign in.", no_args_is_help=True)


@commands.command("add")
def add(
    email: Email,
    staff: Annotated[
        bool | None,
        typer.Option("--staff/--no-staff", help="Give, or take away, the queue and every customer's tickets."),
    ] = None,
    lead: Annotated[
        bool | None,
        typer.Option("--lead/--no-lead", help="Give, or take away, publishing and pausing. A lead is staff too."),
    ] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Invite a person by email. For one who has never signed in, send the invitation again."""
    address = _address(email)
    if lead and staff is False:
        raise InvalidError("A lead is staff too. Give --lead or --no-staff, and not both.")
    running = find_stage(project, stage, local, ready_file)
    cognito, pool = running.session.client("cognito-idp"), running.outputs.user_pool_id
    user = {"UserPoolId": pool, "Username": address}
    with aws_errors():
        outcome = _invite(cognito, user)
        groups = {group["GroupName"] for group in cognito.admin_list_groups_for_user(**user)["Groups"]}
        for group, wanted in ((LEAD_GROUP, False if staff is False else lead), (STAFF_GROUP, lead or staff)):
            if wanted:
                cognito.admin_add_user_to_group(**user, GroupName=group)
                groups.add(group)
            elif wanted is False and group in groups:
                cognito.admin_remove_user_from_group(**user, GroupName=group)
                groups.remove(group)
    role = next((group for group in (LEAD_GROUP, STAFF_GROUP) if group in groups), "customer")
    print(f"{address} ({role}) {outcome}. Sign in at {running.outputs.url}/")
    if running.ready:
        typer.echo("A local run sends no email, and its sign-in page offers only the demo users.", err=True)
    elif running.deployment.requires_mfa:
        print("This stage requires an authenticator app. The sign-in page helps them to set one up.")


@commands.command("list")
def list_users(
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Print each person's id, role, status and address. Tabs separate them, and tickets belong to the id."""
    running = find_stage(project, stage, local, ready_file)
    cognito, pool = running.session.client("cognito-idp"), running.outputs.user_pool_id
    with aws_errors():
        roles: dict[str, str] = {}
        for group in (STAFF_GROUP, LEAD_GROUP):
            members = cognito.get_paginator("list_users_in_group").paginate(UserPoolId=pool, GroupName=group)
            with suppress(cognito.exceptions.ResourceNotFoundException):  # Leads come with the stage's next deploy.
                roles |= dict.fromkeys(members.search("Users[].Username"), group)
        for user in cognito.get_paginator("list_users").paginate(UserPoolId=pool).search("Users[]"):
            role = roles.get(user["Username"], "customer")
            status = "invited" if _is_invited(user) else user["UserStatus"].lower()
            print(_attributes(user["Attributes"])["sub"], role, status, user["Username"], sep="\t")


@commands.command("remove")
def remove(
    email: Email,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Delete a person's sign-in. Their tickets stay until `support-crew erase`."""
    address = _address(email)
    running = find_stage(project, stage, local, ready_file)
    cognito = running.session.client("cognito-idp")
    user = {"UserPoolId": running.outputs.user_pool_id, "Username": address}
    with aws_errors():
        try:
            customer = _attributes(cognito.admin_get_user(**user)["UserAttributes"])["sub"]
        except cognito.exceptions.UserNotFoundException:
            raise NotFoundError(f"{address} is not a user of stage {running.deployment.stage_name}.") from None
        cognito.admin_delete_user(**user)
    print(f"Removed {address}. To remove their tickets too, run `support-crew erase {customer}`.")


@commands.command("reset-mfa")
def reset_mfa(email: Email, project: ProjectOption = None, stage: StageOption = None) -> None:
    """Forget a person's authenticator app. They are signed out everywhere, and keep their password and tickets."""
    address = _address(email)
    running = find_stage(project, stage)
    cognito = running.session.client("cognito-idp")
    user = {"UserPoolId": running.outputs.user_pool_id, "Username": address}
    with aws_errors():
        try:
            cognito.admin_user_global_sign_out(**user)  # The lost phone may be signed in.
        except cognito.exceptions.UserNotFoundException:
            raise NotFoundError(f"{address} is not a user of stage {running.deployment.stage_name}.") from None
        with suppress(cognito.exceptions.ResourceNotFoundException):  # The pool exists, so it is the app that does not.
            cognito.admin_delete_software_token(**user)
    then = " They set up a new one when they next sign in." if running.deployment.requires_mfa else ""
    print(f"{address} has no authenticator app now, and is signed out within 15 minutes.{then}")


def _invite(cognito: Any, user: dict[str, str]) -> str:
    # Cognito invites by text message unless it is told otherwise.
    invitation = {**user, "DesiredDeliveryMediums": ["EMAIL"]}
    try:
        existing = cognito.admin_get_user(**user)
    except cognito.exceptions.UserNotFoundException:
        # Only the mailbox gets the password, which verifies it. An unverified address could not reset one.
        attributes = [{"Name": "email", "Value": user["Username"]}, {"Name": "email_verified", "Value": "true"}]
        cognito.admin_create_user(**invitation, UserAttributes=attributes)
        return "was invited with a temporary password"
    known = _attributes(existing["UserAttributes"])
    if known.get("email", "").lower() != user["Username"] or known.get("email_verified") != "true":
        raise ConflictError(
            f"Somebody has the user name {user['Username']} but has not shown that the address is theirs. "
            f"Run `support-crew users remove {user['Username']}`, then add it again."
        )
    if not _is_invited(existing):
        return "already has a password"
    cognito.admin_create_user(**invitation, MessageAction="RESEND")
    return "was invited again with a new temporary password"


def _attributes(listed: list[dict[str, str]]) -> dict[str, str]:
    return {attribute["Name"]: attribute["Value"] for attribute in listed}


def _is_invited(user: dict[str, Any]) -> bool:
    return bool(user["UserStatus"] == "FORCE_CHANGE_PASSWORD")


def _address(email: str) -> str:
    address = email.strip().lower()
    if not (re.fullmatch(r"[^@\s]+@[^@\s]+", address) and address.isprintable() and len(address) <= 128):
        raise InvalidError(f"{email[:140]!r} is not an email address of at most 128 characters.")
    return address
