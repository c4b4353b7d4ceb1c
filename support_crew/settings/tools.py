"""The `[tools]` table: the team's own file, its MCP servers, and what they may reach."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from support_crew.settings.fields import Name, SecretId, Section, Text, Url, shaped

ToolName = Annotated[str, shaped(r"\S{1,128}", "a tool's name, of up to 128 characters and with no space")]
IamAction = Annotated[str, shaped(r"[a-z0-9-]+:[A-Za-z0-9*]+", "an IAM action, such as dynamodb:GetItem")]


class IamStatement(Section):
    actions: tuple[IamAction, ...] = Field(min_length=1)
    resources: tuple[Text, ...] = Field(min_length=1)


class OAuthProvider(Section):
    provider: Text
    scopes: tuple[Text, ...] = ()
    customer_account: Annotated[Text, Field(max_length=60)] | None = None
    """What customers call it. If it is given, each has a token of their own."""


class McpServer(Section):
    url: Url
    secret: Name | None = None
    oauth: Name | None = None
    customer_argument: Text | None = None
    email_argument: Text | None = None
    tools: tuple[ToolName, ...] = ()
    actions: dict[ToolName, ToolName] = {}
    """From the name that is part of an action's keys to the server's name for it, which may change."""
    plans: dict[ToolName, Text] = {}
    examples: dict[ToolName, tuple[Text, ...]] = {}
    procedures: dict[ToolName, tuple[Text, ...]] = {}

    @field_validator("actions", mode="before")
    @classmethod
    def _named_as_served(cls, given: object) -> object:
        return {str(name): name for name in given} if isinstance(given, list | tuple) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.secret and self.oauth:
            raise ValueError("give either secret or oauth")
        if not (self.tools or self.actions):
            raise ValueError("list the server's tools and actions that the crew may use; no other is offered")
        if stray := self.plans.keys() - self.actions or self.examples.keys() - {*self.tools, *self.actions}:
            raise ValueError(f"{min(stray)} has a plan and is not in actions, or has examples and is not listed")
        if stray := self.procedures.keys() - self.actions:
            raise ValueError(f"{min(stray)} has procedures and is not in actions")
        if acting := [plan for plan in self.plans.values() if plan in self.actions.values()]:
            raise ValueError(f"the plan {acting[0]} is an action, and a plan runs before the review")
        served = Counter([*self.tools, *self.actions.values()])
        if twice := [name for name, count in served.items() if count > 1]:
            raise ValueError(f"it lists {twice[0]} twice; each of the server's tools is one tool or one action")
        return self


class Tools(Section):
    file: Text | None = None
    requirements: tuple[Annotated[str, shaped(r"[A-Za-z0-9][^\n]*", "a requirement, such as stripe==12.0")], ...] = ()
    settings: dict[Name, str] = {}
    secrets: dict[Name, SecretId] = {}
    oauth: dict[Name, OAuthProvider] = {}
    iam: tuple[IamStatement, ...] = ()
    mcp: dict[Name, McpServer] = {}
    reset: Text | None = None
    """A command that `eval` runs before each trial, to put the test system back."""

    @property
    def customer_accounts(self) -> dict[str, OAuthProvider]:
        return {name: each for name, each in self.oauth.items() if each.customer_account}

    @model_validator(mode="after")
    def _servers_agree(self) -> Self:
        offered = Counter(name for server in self.mcp.values() for name in (*server.tools, *server.actions))
        if twice := [name for name, count in offered.items() if count > 1]:
            raise ValueError(f"mcp lists {twice[0]} twice; each name is one server's tool or action")
        for name, server in self.mcp.items():
            for key, named, table in (("secret", server.secret, "secrets"), ("oauth", server.oauth, "oauth")):
                if named and named not in getattr(self, table):
                    raise ValueError(f"mcp.{name}.{key} must be a name in [tools.{table}], which has no {named}")
        return self
