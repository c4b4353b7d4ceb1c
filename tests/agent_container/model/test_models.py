"""The agents on each generation of model, against the stand-in in this process."""

import asyncio
import json
import shutil
from contextlib import ExitStack
from decimal import Decimal

import genai_prices
import pytest
from botocore.exceptions import ClientError
from strands import tool
from strands.types.exceptions import MaxTokensReachedException

from agent_container.briefs import tagged
from agent_container.model.agents import Agents, NoAnswerError
from agent_container.recorder import Recorder
from local_cloud.loopback import Server
from local_cloud.model.claude import SUMMARY
from local_cloud.model.prompt import tool_use
from local_cloud.model.server import Model
from local_cloud.run import LocalRun
from local_cloud.session import LocalSession
from support_crew.project import Project
from tests.kit.crew import (
    classification,
    everything_a_customer_can_fetch,
    resolution,
    roles,
    script,
    staff_view,
    steps,
    verdict,
)
from tests.kit.store import Database

SONNET_4_6, SONNET_5, SONNET_5_5, OPUS_5_5, HAIKU_5_5 = (
    f"anthropic.claude-{name}" for name in ("sonnet-4-6", "sonnet-5", "sonnet-5-5", "opus-5-5", "haiku-5-5")
)
SONNET_5_6 = "anthropic.claude-sonnet-5-6"
PROSE = [{"text": "It looks fine to me."}]


@tool
def look_up(number: int) -> str:
    """Looks up a record."""
    return json.dumps(record(number))


def record(number):
    return {"number": number, "text": f"{number:04} " * 195}


def listed_price(calls):
    """By the price library, from the counts that the stand-in billed."""
    usages = (
        genai_prices.Usage(
            input_tokens=call.usage.prompt,
            output_tokens=call.usage.output,
            cache_read_tokens=call.usage.cache_read,
            cache_write_tokens=call.usage.cache_write,
            cache_write_1h_tokens=call.usage.cache_write_1h,
        )
        for call in calls
    )
    return sum(
        genai_prices.calc_price(usage, call.model, provider_id="aws").total_price
        for usage, call in zip(usages, calls, strict=True)
    )


class Bench:
    """One turn's agents, with the default budget."""

    def __init__(self, project, server):
        self.model = Model(lambda _: None, [])
        server.serve(self.model)
        self.session = LocalSession(server.url, "us-east-1")
        self.agents = Agents(project.deployment(), project.folder, self.session)
        db = Database()
        self.recorder = Recorder(db.table, db.start(db.accept()), relay=lambda _: None)
        self.resolver = self.agents.resolver.start([look_up])

    def resolve(self, brief="Hello"):
        return asyncio.run(self.agents.resolver.ask(self.recorder, brief, self.resolver))

    def review(self, brief="Hello"):
        return asyncio.run(self.agents.reviewer.ask(self.recorder, brief))

    def assert_exact_and_bounded(self):
        turn = self.recorder.turn
        assert (turn.cost.usd, turn.cost.complete) == (listed_price(self.model.calls), True)
        assert all(step.call.usd <= step.call.worst_usd for step in turn.steps if step.call)


@pytest.fixture
def bench(example):
    with ExitStack() as servers:
        yield lambda *overrides: Bench(Project.load(example, overrides), servers.enter_context(Server()))


@pytest.mark.parametrize("model", [SONNET_4_6, SONNET_5_5])
def test_twenty_lookups_after_a_long_brief_and_a_revision_fit_the_default_budget(bench, model):
    crew = bench(f"models.resolver={model}", f"models.reviewer={model}")
    lookups = [[tool_use("look_up", number=number)] for number in range(20)]
    script(crew, resolver=[*lookups, resolution("An answer. " * 60)], reviewer=[verdict("revise"), verdict("approve")])
    passages = [{"id": f"a{number}", "text": f"Passage {number:02} says this. " * 182} for number in range(10)]
    brief = tagged(passages=passages, message="Hello")
    assert len(brief) > 40_000
    found = {"tool_results": [record(number) for number in range(20)], "other_passages": passages[2:]}

    for asked in (brief, tagged(revision_request="Be brief.")):
        draft = crew.resolve(asked).reply
        decision = crew.review(tagged(**found, passages=passages[:2], draft=draft)).decision
    assert decision == "approve"
    crew.assert_exact_and_bounded()
    first, second, *later = (call.usage for call in crew.model.calls if call.prompt.agent == "resolver")
    assert first.input > 10_000 and second.cache_write > 10_000
    assert len(later) == 20 and all(usage.cache_read > 10_000 and usage.cache_write < 1000 for usage in later)


def test_a_card_that_a_model_read_in_an_image_is_masked_in_what_it_tells_staff(bench):
    crew = bench()
    script(crew, resolver=[resolution("", handoff="Refund 4111 1111 1111 1111.")])
    assert crew.resolve().handoff == "Refund [card ending 1111]."


def test_even_the_smallest_projects_triage_is_long_enough_for_haiku_4_5_to_cache(tmp_path):
    (tmp_path / "crew.toml").write_text('company.name = "Acme"\ncategories.general.description = "Anything."')
    with Server() as server:
        crew = Bench(Project.load(tmp_path, ["models.triage=anthropic.claude-haiku-4-5-20251001-v1:0"]), server)
        script(crew, triage=[classification(category="general")])
        for brief in ("Hello", "Goodbye"):
            asyncio.run(crew.agents.triage.ask(crew.recorder, brief))
    first, second = (call.usage for call in crew.model.calls)
    assert second.cache_read == first.cache_write > 0
    crew.assert_exact_and_bounded()


def test_a_brief_that_is_read_once_is_not_written_to_the_cache(bench):
    crew = bench()
    script(crew, resolver=[resolution("An answer.")], reviewer=[PROSE, verdict("approve")])
    crew.resolve(), crew.review()
    assert ["cachePoint" in json.dumps(call.prompt.request["messages"]) for call in crew.model.calls] == [False] * 3


@pytest.mark.parametrize(
    ("settings", "forced"),
    [
        ([f"models.resolver={SONNET_5}"], True),
        ([f"models.resolver={SONNET_5_5}"], False),
        ([f"models.resolver={HAIKU_5_5}"], False),
        ([f"models.resolver={SONNET_5_6}"], False),
        (
            [
                f"models.resolver={SONNET_4_6}",
                'models.request_fields.resolver.thinking={type="enabled", budget_tokens=4000}',
            ],
            True,
        ),
    ],
)
def test_a_thinking_model_that_answers_in_prose_is_made_to_answer_and_can_then_revise(bench, settings, forced):
    crew = bench(*settings, "models.request_fields.resolver.output_config.effort=high")
    crew.model.thinking_tokens = 3000
    lookup = [tool_use("look_up", number=1)]
    script(crew, resolver=[lookup, PROSE, resolution("First."), lookup, resolution("Second.")])
    assert (crew.resolve().reply, crew.resolve("Revise it.").reply) == ("First.", "Second.")

    third = crew.model.calls[2].prompt.request
    assert ("tool" in third["toolConfig"]["toolChoice"], "outputConfig" in third) == (forced, not forced)
    assert crew.model.calls[-1].usage.prompt > 3 * 3000
    crew.assert_exact_and_bounded()
    stored = crew.recorder.turn.model_dump_json()
    assert SUMMARY not in stored and signature(crew.model.calls[0]) not in stored


def signature(call):
    return call.content[0]["reasoningContent"]["reasoningText"]["signature"]


ESCALATE_AS_TEXT = [{"text": json.dumps({"decision": "escalate", "reason": "No."})}]


@pytest.mark.parametrize(
    "answers",
    [
        [verdict("approve") + verdict("escalate")],
        [PROSE, verdict("approve") + verdict("escalate")],
        [ESCALATE_AS_TEXT + verdict("approve")],
    ],
)
def test_two_verdicts_at_once_are_none_in_any_form(bench, answers):
    crew = bench(f"models.reviewer={SONNET_5_5}")
    script(crew, reviewer=answers)
    with pytest.raises(NoAnswerError):
        crew.review()


def test_by_default_triage_does_not_think_and_the_others_think_little(bench):
    crew = bench()
    script(crew, triage=[classification()], resolver=[resolution("An answer.")], reviewer=[verdict("approve")])
    asyncio.run(crew.agents.triage.ask(crew.recorder, "Hello")), crew.resolve(), crew.review()
    little = (f"us.{SONNET_5_5}", {"output_config": {"effort": "low"}})
    sent = [(call.model, call.prompt.request["additionalModelRequestFields"]) for call in crew.model.calls]
    assert sent == [(f"us.{HAIKU_5_5}", {"thinking": {"type": "disabled"}}), little, little]


OWN_RATES = f'models.rates."{SONNET_5_5}"={{input=2.2, output=11, cache_read=0.11, cache_write=2.75}}'


@pytest.mark.parametrize(("settings", "kept"), [([], True), (["models.cache_minutes=5"], False), ([OWN_RATES], False)])
def test_the_instructions_outlast_ten_quiet_minutes_and_a_conversation_does_not(bench, settings, kept):
    crew = bench(*settings)
    script(crew, resolver=[[tool_use("look_up", number=1)], resolution("An answer.")])
    crew.resolve()
    crew.model.cache.age(600)
    crew.resolve("Again.")
    first, second, later = (call.usage for call in crew.model.calls)
    assert (first.cache_write_1h, later.cache_read) == (first.cache_write * kept,) * 2
    assert first.cache_write > 0 and second.cache_write > second.cache_write_1h == 0
    crew.assert_exact_and_bounded()


def test_a_long_prompt_is_charged_at_its_own_tier(bench):
    crew = bench(f"models.reviewer={HAIKU_5_5}")
    script(crew, reviewer=[verdict("approve")])
    for words in (10, 30_000, 90_000):  # The second passes the tier only in bytes.
        crew.review("word " * words)
    crew.assert_exact_and_bounded()
    lines = [(line.rates.input, line.calls) for line in crew.recorder.turn.cost.models]
    assert lines == [(Decimal("0.11"), 2), (Decimal("0.55"), 1)]


def test_an_agents_limit_and_fields_are_sent_and_thinking_counts_against_the_limit(bench):
    crew = bench(
        f"models.reviewer={SONNET_5_5}",
        "models.max_tokens.reviewer=500",
        "models.request_fields.reviewer.output_config.effort=high",
        f"models.resolver={SONNET_4_6}",
        "models.request_fields.resolver={temperature=0, top_k=5}",
    )
    crew.model.thinking_tokens = 490
    script(crew, resolver=[resolution("An answer.")], reviewer=[verdict("approve")])
    crew.resolve()
    with pytest.raises(MaxTokensReachedException):
        crew.review()
    requests = [call.prompt.request for call in crew.model.calls]
    assert [(each["inferenceConfig"], each["additionalModelRequestFields"]) for each in requests] == [
        ({"maxTokens": 2048, "temperature": 0}, {"top_k": 5}),
        ({"maxTokens": 500}, {"output_config": {"effort": "high"}}),
    ]
    crew.assert_exact_and_bounded()


def test_the_stand_in_refuses_what_the_model_would(bench):
    crew = bench(f"models.resolver={SONNET_5_5}")
    script(crew, resolver=[[tool_use("look_up", number=1)], resolution("An answer.")])
    crew.resolve()
    good, client = crew.model.calls[-1].prompt.request, crew.session.client("bedrock-runtime")
    brief, called, result = good["messages"]
    assert client.converse(**good)["stopReason"] == "tool_use"
    for why, change in {
        "alternate": {"messages": [brief, called, result, brief]},
        "passed back": {"messages": [brief, called | {"content": called["content"][1:]}, result]},
        "different conversation": {"system": [{"text": "Other instructions."}]},
        "does not continue": {"messages": [brief, {"role": "assistant", "content": PROSE}]},
        "tool_choice": {"toolConfig": good["toolConfig"] | {"toolChoice": {"any": {}}}},
        "sampling": {"inferenceConfig": {"temperature": 0}},
        "cannot be disabled": {"additionalModelRequestFields": {"thinking": {"type": "disabled"}}},
    }.items():
        with pytest.raises(ClientError, match=why):
            client.converse(**good | change)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("triage", SONNET_5),
        ("resolver", OPUS_5_5),
        ("reviewer", SONNET_5_6),
    ],
)
def test_one_line_moves_an_agent_to_a_newer_model(example, tmp_path, agent, model):
    folder = shutil.copytree(example, tmp_path / "shop")
    with (folder / "crew.toml").open("a") as file:
        file.write(f'\n[models]\n{agent} = "{model}"\n')
    doubled = ["budgets.turn_usd=1"] * (model == OPUS_5_5)  # As the manual advises.
    with LocalRun(Project.load(folder, doubled)) as run:
        run.model.thinking_tokens = 2500  # More than any agent's limit on a model that does not think.
        lookup = [tool_use("look_up_order", order_number="FH-1003")]
        script(
            run,
            resolver=[lookup, resolution("I found it."), resolution("I have found your order.")],
            reviewer=[verdict("revise"), verdict("approve")],
        )
        ticket, seen = everything_a_customer_can_fetch(run.client(), "Where is my order FH-1003?")
        view = staff_view(run, ticket)

    assert roles(view) == ["customer", "crew"] and view["messages"][1]["text"] == "I have found your order."
    assert "look_up_order" in [step["name"] for step in steps(view, "tool")]
    assert len(steps(view, "model")) == len(run.model.calls) == 6
    assert (Decimal(view["cost"]["usd"]), view["cost"]["complete"]) == (listed_price(run.model.calls), True)
    own = [call for call in run.model.calls if call.prompt.agent == agent]
    assert {call.model for call in own} == {f"us.{model}"}
    assert not any(signature(call) in seen + json.dumps(view) for call in own)
