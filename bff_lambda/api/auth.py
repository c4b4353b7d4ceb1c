"""Turns an access token into a user. Nothing else in a request says who is calling."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import httpx
import jwt
from pydantic import Field

from bff_lambda.outputs import OutputsReader
from support_crew import identities
from support_crew.aws.deployment import LEAD_GROUP, STAFF_GROUP
from support_crew.aws.environment import BffEnvironment
from support_crew.errors import ForbiddenError, UnauthorizedError, UnavailableError
from support_crew.settings.auth import Auth, Directory
from support_crew.tickets import User

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
CLAIM_SETTINGS = {name for name in Directory.model_fields if name.endswith(("_claim", "_value"))}
ADDRESS = re.compile(r"[^@\s]{1,64}@[^@\s]{1,255}")


class SignedIn(User):
    """A role is no part of what tickets keep of a user."""

    lead: bool = Field(default=False, exclude_if=lambda lead: not lead)
    """Staff who may also publish the playbook, pause the crew and read the audit log. Absent for others."""


@dataclass
class Issuer:
    url: str
    jwks_url: str | None
    clients: Callable[[], Collection[str]]
    customer_claim: str = "sub"
    email_claim: str = "email"
    email_verified_claim: str = "email_verified"
    staff_claim: str | None = "cognito:groups"
    staff_value: str = STAFF_GROUP
    lead_value: str | None = LEAD_GROUP
    only_staff: bool = False

    @classmethod
    def of(cls, directory: Directory, *, only_staff: bool) -> Self:
        claims = directory.model_dump(include=CLAIM_SETTINGS)
        return cls(directory.issuer_url, directory.jwks_url, lambda: directory.clients, only_staff=only_staff, **claims)

    @cached_property
    def keys(self) -> jwt.PyJWKClient:
        discovery = f"{self.url.rstrip('/')}/.well-known/openid-configuration"
        url = self.jwks_url or httpx.get(discovery, timeout=5).raise_for_status().json()["jwks_uri"]
        return jwt.PyJWKClient(url, lifespan=3600, timeout=5)

    def user(self, token: str) -> SignedIn:
        claims = jwt.decode(
            token,
            self._key(token),
            algorithms=ALGORITHMS,
            issuer=self.url,
            # Cognito's access tokens have no audience, and ours may be issued by a clock that is slightly ahead.
            options={"require": ["exp", "iss"], "verify_aud": False, "verify_iat": False},
        )
        if claims.get("token_use", "access") != "access":
            raise UnauthorizedError("Send an access token, not an ID token.")
        issued_to = claims.get("client_id") or claims.get("azp") or claims.get("cid") or claims.get("aud")
        if not set(_values(issued_to)) & set(self.clients()):
            raise UnauthorizedError("The token was issued to a client that this service does not accept.")
        subject = claims.get(self.customer_claim)
        if not subject or not isinstance(subject, str | int):
            raise UnauthorizedError(f"The token has no {self.customer_claim} claim.")
        if str(subject).startswith(identities.RESERVED):
            raise UnauthorizedError(
                f"The token's {self.customer_claim} cannot start with {' or '.join(identities.RESERVED)}."
            )
        email = self._verified_email(claims)
        name = email or claims.get("email") or claims.get("username") or claims.get("name") or subject
        roles = _values(claims.get(self.staff_claim)) if self.staff_claim else []
        lead = self.lead_value in roles
        staff = lead or self.staff_value in roles
        if self.only_staff and not staff:
            raise ForbiddenError(f"This sign-in is for staff, and your {self.staff_claim} lacks {self.staff_value}.")
        user_id = identities.STAFF * self.only_staff + str(subject)
        return SignedIn(id=user_id, name=str(name), staff=staff, lead=lead, email=email)

    def _key(self, token: str) -> Any:
        try:
            return self.keys.get_signing_key_from_jwt(token).key
        # The last two are for an answer that is another document, such as a maintenance page.
        except (jwt.PyJWKClientConnectionError, httpx.HTTPError, OSError, ValueError, KeyError) as error:
            raise UnavailableError("The sign-in service did not answer. Try again.") from error

    def _verified_email(self, claims: dict[str, Any]) -> str | None:
        email = claims.get(self.email_claim)
        if claims.get(self.email_verified_claim) not in (True, "true") or not isinstance(email, str):
            return None
        # Beyond ASCII, lower-casing could turn one person's address into another's: the Kelvin sign becomes a k.
        return (email.lower() if email.isascii() else email) if ADDRESS.fullmatch(email) else None


class Verifier:
    def __init__(self, environment: BffEnvironment, auth: Auth, outputs: OutputsReader) -> None:
        self._issuers = [Issuer(environment.issuer, environment.jwks_url, lambda: [outputs.value.console_client_id])]
        self._issuers += (Issuer.of(each, only_staff=each is auth.staff) for each in auth.directories.values())

    def user(self, token: str | None) -> SignedIn:
        if not token:
            raise UnauthorizedError("Send an access token in the X-Crew-Token header.")
        try:
            claimed = jwt.decode(token, options={"verify_signature": False}).get("iss")
            for issuer in self._issuers:
                if issuer.url == claimed:
                    return issuer.user(token)
        except jwt.ExpiredSignatureError:
            raise UnauthorizedError("The token has expired.") from None
        except (jwt.PyJWTError, TypeError):  # TypeError: the header names an algorithm of another kind than the key.
            raise UnauthorizedError("The token is not valid.") from None
        raise UnauthorizedError("The token is from an issuer that this service does not accept.")


def _values(claim: Any) -> list[str]:
    """A claim may be one value or a list. `true` is spelt as in JSON."""
    values = claim if isinstance(claim, list) else [claim]
    return [str(value).lower() if isinstance(value, bool) else str(value) for value in values if value is not None]
