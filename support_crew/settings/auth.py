"""`[auth]`: who may sign in, and where."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from support_crew.settings.fields import Origin, Section, Text, Url, shaped

UserPoolId = Annotated[str, shaped(r"[a-z0-9-]+_[0-9A-Za-z]+", "a user pool's id, such as us-east-1_AbC123")]


class Directory(Section):
    """One that the team already has, trusted beside the stage's own pool."""

    user_pool_id: UserPoolId | None = None
    issuer: Url | None = None
    jwks_url: Url | None = None
    clients: tuple[Text, ...] = Field(min_length=1)
    console_client: Text | None = None
    login_url: Origin | None = None
    customer_claim: Text = "sub"
    email_claim: Text = "email"
    email_verified_claim: Text = "email_verified"
    staff_claim: Text | None = None
    staff_value: Text = "staff"
    lead_value: Text | None = None
    """It has no default, as a directory's own "lead" may be of anything."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.user_pool_id is None) == (self.issuer is None):
            raise ValueError("give either user_pool_id or issuer")
        if self.console_client and self.console_client not in self.clients:
            raise ValueError("console_client must be one of clients")
        if self.console_client and self.user_pool_id and not self.login_url:
            raise ValueError("console_client needs login_url, the address of the pool's managed login")
        if self.lead_value and not self.staff_claim:
            raise ValueError("lead_value needs staff_claim, the claim that has it")
        return self

    @property
    def issuer_url(self) -> str:
        region = (self.user_pool_id or "").partition("_")[0]
        return self.issuer or f"https://cognito-idp.{region}.amazonaws.com/{self.user_pool_id}"


class Auth(Section):
    self_sign_up: bool = False
    require_mfa: bool | None = None
    """By default, in a production stage."""
    external: Directory | None = None
    staff: Directory | None = None
    """One that admits only staff."""

    @model_validator(mode="after")
    def _staff_can_sign_in(self) -> Self:
        if self.staff and not (self.staff.console_client and self.staff.staff_claim):
            raise ValueError("staff needs console_client and staff_claim")
        if self.staff and self.external and self.staff.issuer_url == self.external.issuer_url:
            raise ValueError("staff and external have the same issuer. Give only external, with a staff_claim")
        return self

    @property
    def directories(self) -> dict[str, Directory]:
        return {name: each for name, each in (("external", self.external), ("staff", self.staff)) if each}
