"""The whole of `crew.toml`, and the tables that have no module of their own."""

from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from support_crew.channels import CHANNELS
from support_crew.cost import Rates
from support_crew.settings.auth import Auth
from support_crew.settings.channels import Attachments, Email, Guests, Server
from support_crew.settings.fields import Dollars, Name, Origin, SecretId, Section, Text, Url, shaped
from support_crew.settings.helpdesks import Slack, Zendesk
from support_crew.settings.hours import Hours
from support_crew.settings.models import RequestFields
from support_crew.settings.sinks import Sinks
from support_crew.settings.stacks import Encryption, Iam, Network, Site, Tags
from support_crew.settings.tools import Tools
from support_crew.text.languages import ENGLISH, Language, LanguageTag, shipped

AgentName = Literal["triage", "resolver", "reviewer"]
AGENTS: tuple[AgentName, ...] = get_args(AgentName)
Priority = Literal["urgent", "high", "normal", "low"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
Mode = Literal["live", "drafts"]
EventType = Literal[
    "ticket.opened",
    "ticket.reopened",
    "ticket.adopted",
    "ticket.linked",
    "ticket.merged",
    "ticket.checked",
    "ticket.handed_off",
    "ticket.transferred",
    "transfer.ended",
    "ticket.claimed",
    "ticket.released",
    "ticket.handed_back",
    "ticket.closed",
    "message.added",
    "reply.held",
    "reply.decided",
    "reply.rated",
    "reply.withheld",
    "confirmation.answered",
    "confirmation.overtaken",
    "questions.dismissed",
    "action.finished",
    "note.added",
    "contact.left",
    "contact.removed",
    "mail.sent",
    "mail.failed",
    "turn.closed",
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)

SLUG = shaped(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", "lower-case letters and digits, with single hyphens between")
SourceUrl = Annotated[Url, shaped(r"https?://[^\s/@]+(/\S*)?", "an address with no spaces and no password")]
UrlTemplate = Annotated[
    str,
    shaped(
        r"(?=.*\{(id|slug)\})https?://[^\s{}/]+/[^\s{}]*(\{(id|slug|locale)\}[^\s{}]*)+",
        "an address with {id} or {slug} in it, such as https://help.example.com/articles/{id}",
    ),
]
KnowledgeBaseId = Annotated[str, shaped(r"[0-9A-Za-z]{10}", "a Knowledge Base's id: ten letters and digits")]
Link = Annotated[str, shaped(r"(https?://|mailto:)\S+", "an address that starts with https://, http:// or mailto:")]


class Company(Section):
    name: Text
    description: str = ""
    voice: str = "Warm, plain and brief."
    suggestions: tuple[Text, ...] = ()


class Articles(Section):
    path: Text = "articles"
    source: SourceUrl | None = None
    url_template: UrlTemplate | None = None
    procedures_path: Text | None = None
    internal_as_procedures: bool = False
    locale: Text | None = None
    embedding_model: Text = "Xenova/all-MiniLM-L6-v2"
    knowledge_base_id: KnowledgeBaseId | None = None


class Category(Section):
    description: Text
    examples: tuple[Text, ...] = ()
    priority: Priority = "normal"
    handoff: bool = False
    act_first: bool = False
    procedures: tuple[Text, ...] = ()
    mode: Mode | None = None


class Rollout(Section):
    mode: Mode = "live"
    percent: int | None = Field(default=None, ge=0, le=100)


class Review(Section):
    policy: tuple[Text, ...] = ()
    allowed_links: tuple[Link, ...] = ()


class Guardrail(Section):
    id: Annotated[str, shaped(r"[a-z0-9]+", "a guardrail's id, not its ARN")]
    version: Annotated[str, shaped(r"[1-9][0-9]*|DRAFT", "a version number or DRAFT")]


# Bedrock holds a call's token limit against the account's quota, and the meter holds it against the budget.
ANSWER_TOKENS: dict[AgentName, int] = {"triage": 1024, "resolver": 2048, "reviewer": 1024}
THINKING_TOKENS = 6144


class Models(Section):
    triage: Text = "anthropic.claude-haiku-5-5"
    resolver: Text = "anthropic.claude-sonnet-5-5"
    reviewer: Text = "anthropic.claude-sonnet-5-5"
    cache_minutes: Literal[5, 60] = 60
    rates: dict[str, Rates] = {}
    max_tokens: dict[AgentName, Annotated[int, Field(ge=256, le=128_000)]] = {}
    request_fields: dict[AgentName, RequestFields] = {}
    guardrail: Guardrail | None = None

    @model_validator(mode="after")
    def _fields_suit_the_model(self) -> Self:
        for agent in self.request_fields:
            fields = self.fields_for(agent)
            model, budget = getattr(self, agent), fields.thinking_budget
            if refused := fields.refusal_by(model):
                raise ValueError(f"request_fields.{agent}: {model} refuses {refused}")
            if budget and budget >= self.token_limit(agent):
                raise ValueError(f"max_tokens.{agent} includes thinking, so it must be over budget_tokens, {budget}")
        return self

    def fields_for(self, agent: AgentName) -> RequestFields:
        return self.request_fields.get(agent, RequestFields()).with_defaults(getattr(self, agent), agent)

    def thinks(self, agent: AgentName) -> bool:
        return self.fields_for(agent).thinks_on(getattr(self, agent))

    def token_limit(self, agent: AgentName) -> int:
        """The most that one call may write, thinking included."""
        thinking = self.fields_for(agent).thinking_budget or (THINKING_TOKENS if self.thinks(agent) else 0)
        return self.max_tokens.get(agent, ANSWER_TOKENS[agent] + thinking)


class Budgets(Section):
    turn_usd: Dollars = Decimal("0.50")
    ticket_usd: Dollars = Decimal("3")
    customer_day_usd: Dollars = Decimal("10")
    service_day_usd: Dollars = Decimal("200")
    customer_turns_per_minute: int = Field(default=30, ge=1)


class Timeouts(Section):
    model_silence_seconds: int = Field(default=20, ge=1)
    tool_seconds: int = Field(default=20, ge=1)
    agent_seconds: int = Field(default=90, ge=1)
    bff_seconds: int = Field(default=120, le=900)
    lease_seconds: int = 150

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.agent_seconds < self.bff_seconds < self.lease_seconds:
            raise ValueError(
                "agent_seconds must be less than bff_seconds, and that less than lease_seconds, "
                f"but they are {self.agent_seconds}, {self.bff_seconds} and {self.lease_seconds}"
            )
        return self


class Embed(Section):
    origins: tuple[Origin, ...] = ()


class Handoffs(Section):
    webhook_url: Url | None = None
    webhook_secret: SecretId | None = None
    events: tuple[Literal["*", EventType], ...] = Field(default=("ticket.handed_off",), min_length=1)
    include_text: bool = False
    zendesk: Zendesk | None = None
    slack: Slack | None = None

    @model_validator(mode="after")
    def _signed(self) -> Self:
        if (self.webhook_url is None) != (self.webhook_secret is None):
            raise ValueError("give both webhook_url and webhook_secret, or neither")
        return self

    @property
    def lacking_for_replies(self) -> list[str]:
        """What the webhook would need in order to get each reply with its words."""
        needs = {
            "webhook_url and webhook_secret": self.webhook_url,
            '"message.added" to events': {"*", "message.added"} & set(self.events),
            "include_text = true": self.include_text,
        }
        return [need for need, met in needs.items() if not met]

    @property
    def helpdesk(self) -> str | None:
        """The name of the one that handoffs are transferred to."""
        return "zendesk" if self.zendesk else None

    @property
    def helpdesk_settings(self) -> Zendesk | None:
        return self.zendesk

    @property
    def answers_in_helpdesk(self) -> bool:
        return bool(self.zendesk and self.zendesk.answer)

    @property
    def secrets(self) -> dict[str, str]:
        """By the key that names each."""
        named = {
            "handoffs.webhook_secret": self.webhook_secret,
            "handoffs.zendesk.secret": self.zendesk and self.zendesk.secret,
            "handoffs.slack.secret": self.slack and self.slack.secret,
        }
        return {key: secret for key, secret in named.items() if secret}


_NOTICES = shipped()[ENGLISH]["notices"]


class Notices(Section):
    """What the customer is told by code, and not by a model or a person."""

    handoff: Text = _NOTICES["handoff"]
    received: Text = _NOTICES["received"]
    takeover: Text = _NOTICES["takeover"]
    transferred: Text = _NOTICES["transferred"]
    handed_back: Text = _NOTICES["handed_back"]
    closed: Text = _NOTICES["closed"]
    away: Text = _NOTICES["away"]
    related: Text = _NOTICES["related"]
    merged: Text = _NOTICES["merged"]
    joined: Text = _NOTICES["joined"]
    weekdays: Text = _NOTICES["weekdays"]
    awaiting_approval: Text = _NOTICES["awaiting_approval"]
    declined: Text = _NOTICES["declined"]
    unconfirmed: Text = _NOTICES["unconfirmed"]
    failed: Text = _NOTICES["failed"]
    elsewhere: Text = _NOTICES["elsewhere"]
    done: Text = _NOTICES["done"]
    confirm: Text = _NOTICES["confirm"]
    confirm_how: Text = _NOTICES["confirm_how"]
    yes: Text = _NOTICES["yes"]
    no: Text = _NOTICES["no"]
    cancelled: Text = _NOTICES["cancelled"]
    lapsed: Text = _NOTICES["lapsed"]


class Tickets(Section):
    close_after_days: int = Field(default=7, ge=1, le=3650)
    confirm_within_hours: int = Field(default=24, ge=1, le=168)


class Privacy(Section):
    transcript_days: int = Field(default=90, ge=7, le=3650)


class Alarms(Section):
    emails: tuple[Annotated[str, shaped(r"[^@\s]+@[^@\s]+", "an email address")], ...] = ()
    latency_seconds: int = Field(default=30, ge=1)
    handoff_percent: int = Field(default=50, ge=1, le=100)
    waiting_minutes: int = Field(default=240, ge=1)
    budget_percent: int = Field(default=80, ge=1, le=100)


class Stage(Section):
    """What is left of `[stages.NAME]` once its tables have been merged into the settings."""

    region: Annotated[str, shaped(r"[a-z]{2}(-[a-z]+)+-\d", "an AWS region, such as eu-west-1")] = "us-east-1"
    account: Annotated[str, shaped(r"\d{12}", "the twelve digits of an AWS account")] | None = None
    production: bool = False
    artifact: Literal["container", "zip"] = "container"

    @classmethod
    def allowed_keys(cls) -> tuple[str, ...]:
        return (*cls.model_fields, *STAGE_TABLES)


Stages = Annotated[
    dict[Annotated[str, Field(max_length=12), SLUG], Stage],
    Field(default_factory=lambda: {"dev": Stage()}, min_length=1),
]


class Settings(Section):
    name: Annotated[str, Field(max_length=20), SLUG] = "support-crew"
    release: Annotated[str, shaped(r"[0-9]+\.[0-9]+\.[0-9][0-9a-z.+]*", "a release, such as 0.2.0")] | None = None
    company: Company
    articles: Articles = Articles()
    categories: dict[Name, Category] = Field(min_length=1, max_length=40)
    rollout: Rollout = Rollout()
    review: Review = Review()
    models: Models = Models()
    prompts: dict[AgentName, Text] = {}
    budgets: Budgets = Budgets()
    timeouts: Timeouts = Timeouts()
    auth: Auth = Auth()
    embed: Embed = Embed()
    guests: Guests = Guests()
    email: Email = Email()
    attachments: Attachments = Attachments()
    handoffs: Handoffs = Handoffs()
    servers: dict[Name, Server] = {}
    notices: Notices = Notices()
    languages: dict[LanguageTag, Language] = {}
    tools: Tools = Tools()
    tickets: Tickets = Tickets()
    hours: Hours | None = None
    privacy: Privacy = Privacy()
    sinks: Sinks = {}
    alarms: Alarms = Alarms()
    site: Site = Site()
    network: Network = Network()
    encryption: Encryption = Encryption()
    iam: Iam = Iam()
    tags: Tags = {}
    stages: Stages

    @field_validator("servers")
    @classmethod
    def _replies_are_delivered(cls, servers: dict[str, Server], info: ValidationInfo) -> dict[str, Server]:
        """In `crew.toml`. The JSON that a process reads may be a local run's, which leaves a remote webhook out."""
        handoffs: Handoffs | None = info.data.get("handoffs")
        if servers and handoffs and info.mode == "python" and (lacking := handoffs.lacking_for_replies):
            raise ValueError(
                f"the replies to {' and '.join(servers)} go out only by the webhook, and would be lost. "
                f"Under [handoffs], add {'; '.join(lacking)}"
            )
        return servers

    @property
    def takes_arrivals(self) -> bool:
        """Whether messages can come with no browser waiting, so that the worker has to run their turns."""
        return any(each.is_on(self) and not each.browser_waits for each in CHANNELS.values())

    @property
    def has_guests(self) -> bool:
        """A mail's sender, or a server's customer, can be one too."""
        return self.guests.enabled or self.takes_arrivals

    @property
    def named_procedures(self) -> dict[str, tuple[str, ...]]:
        """By the key that names them."""
        named = {f"categories.{name}.procedures": each.procedures for name, each in self.categories.items()}
        for name, server in self.tools.mcp.items():
            named |= {f"tools.mcp.{name}.procedures.{action}": ids for action, ids in server.procedures.items()}
        return {key: ids for key, ids in named.items() if ids}

    @property
    def takes_files(self) -> bool:
        return bool(self.email.address or self.attachments.enabled or self.handoffs.answers_in_helpdesk)


STAGE_TABLES = tuple(key for key in Settings.model_fields if key not in ("name", "release", "stages"))
"""What `[stages.NAME.TABLE]` can override."""
