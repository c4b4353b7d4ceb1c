"""A Cognito user pool. moto keeps its users and clients; tokens are signed here, with a key made for this run."""

import secrets
import time
from dataclasses import dataclass
from typing import Any, Self

import boto3
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from support_crew.aws.deployment import LEAD_GROUP, STAFF_GROUP

DEMO_USERS = ("customer", "customer2", "staff", "lead")
MACHINE_SCOPE = "runtime/invoke"
USER_SCOPES = ("openid", "email", "profile")
LONGEST_SECONDS = 24 * 3600
"""The longest life that Cognito gives an access token."""


@dataclass(frozen=True)
class PoolUser:
    username: str
    id: str
    groups: tuple[str, ...]
    attributes: dict[str, str]

    @classmethod
    def of(cls, username: str, attributes: list[dict[str, str]], groups: tuple[str, ...]) -> Self:
        named = {attribute["Name"]: attribute["Value"] for attribute in attributes}
        return cls(username, named["sub"], groups, named)


class UserPool:
    def __init__(self, session: boto3.Session, name: str, aws_url: str, console_url: str) -> None:
        self._cognito = session.client("cognito-idp")
        self._key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self._key_id = secrets.token_hex(8)
        self.id: str = self._cognito.create_user_pool(PoolName=name)["UserPool"]["Id"]
        self.issuer = f"{aws_url}/{self.id}"
        self.jwks_url = f"{self.issuer}/.well-known/jwks.json"
        self.callback_urls = [f"{console_url}/", f"{console_url.replace('127.0.0.1', 'localhost')}/"]
        console = self._client("console", "code", USER_SCOPES, CallbackURLs=self.callback_urls)
        self.console_client: str = console["ClientId"]
        machine = self._client("bff", "client_credentials", (MACHINE_SCOPE,), GenerateSecret=True)
        self.machine_client: str = machine["ClientId"]
        self.machine_secret: str = machine["ClientSecret"]
        for group in (STAFF_GROUP, LEAD_GROUP):
            self._cognito.create_group(UserPoolId=self.id, GroupName=group)

    @property
    def jwks(self) -> dict[str, Any]:
        public = RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return {"keys": [public | {"kid": self._key_id, "alg": "RS256", "use": "sig"}]}

    def add_user(self, name: str, *, staff: bool = False) -> PoolUser:
        user = {"UserPoolId": self.id, "Username": _username(name)}
        email = [{"Name": "email", "Value": user["Username"]}, {"Name": "email_verified", "Value": "true"}]
        created = self._cognito.admin_create_user(**user, UserAttributes=email, MessageAction="SUPPRESS")["User"]
        groups = (STAFF_GROUP, LEAD_GROUP) if name == "lead" else (STAFF_GROUP,) * staff
        for group in groups:
            self._cognito.admin_add_user_to_group(**user, GroupName=group)
        return PoolUser.of(user["Username"], created["Attributes"], groups)

    def user(self, name: str) -> PoolUser | None:
        """None if there is no such user, or they are disabled."""
        user = {"UserPoolId": self.id, "Username": _username(name)}
        try:
            found = self._cognito.admin_get_user(**user)
        except self._cognito.exceptions.UserNotFoundException:
            return None
        groups = tuple(group["GroupName"] for group in self._cognito.admin_list_groups_for_user(**user)["Groups"])
        return PoolUser.of(found["Username"], found["UserAttributes"], groups) if found["Enabled"] else None

    def usernames(self) -> list[str]:
        users = self._cognito.get_paginator("list_users").paginate(UserPoolId=self.id).search("Users")
        return [user["Username"] for user in users if user["Enabled"]]

    def access_token(self, user: PoolUser, seconds: int = LONGEST_SECONDS, **claims: object) -> str:
        usual = {"client_id": self.console_client, "scope": " ".join(USER_SCOPES), "username": user.username}
        usual |= _added_by_trigger(user)
        return self._sign(seconds, {"token_use": "access", **_identity(user), **usual, **claims})

    def id_token(self, user: PoolUser, seconds: int, **claims: object) -> str:
        usual = {"aud": self.console_client, "email": user.username, "cognito:username": user.username}
        return self._sign(seconds, {"token_use": "id", **_identity(user), **usual, **claims})

    def machine_token(self, seconds: int) -> str:
        client = self.machine_client
        return self._sign(seconds, {"token_use": "access", "sub": client, "client_id": client, "scope": MACHINE_SCOPE})

    def verify(self, token: str) -> dict[str, Any]:
        return jwt.decode(token, self._key.public_key(), ["RS256"], {"verify_aud": False}, issuer=self.issuer)

    def _sign(self, seconds: int, claims: dict[str, object]) -> str:
        now = int(time.time())
        usual = {"iss": self.issuer, "iat": now, "exp": now + seconds, "jti": secrets.token_hex(16)}
        present = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(present, self._key, "RS256", headers={"kid": self._key_id})

    def _client(self, name: str, flow: str, scopes: tuple[str, ...], **fields: object) -> Any:
        return self._cognito.create_user_pool_client(
            UserPoolId=self.id, ClientName=name, AllowedOAuthFlows=[flow], AllowedOAuthScopes=scopes, **fields
        )["UserPoolClient"]


def _username(name: str) -> str:
    return name if "@" in name else f"{name}@example.com"


def _added_by_trigger(user: PoolUser) -> dict[str, str]:
    """What the deployed pool's trigger, stacks/shipped/token_claims.py, adds to an access token."""
    if user.attributes.get("email_verified") != "true" or not user.attributes.get("email"):
        return {}
    return {name: user.attributes[name] for name in ("email", "email_verified")}


def _identity(user: PoolUser) -> dict[str, object]:
    return {"sub": user.id, "cognito:groups": list(user.groups) or None}
