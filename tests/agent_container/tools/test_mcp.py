"""Against a real MCP server, made with the `mcp` package, on loopback."""

import asyncio
import json
from typing import Annotated

import pytest
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field
from starlette.responses import Response

from local_cloud.model.prompt import tool_use
from local_cloud.run import LocalRun
from support_crew.errors import SettingsError
from support_crew.project import Project
from tests.kit.asgi import serving
from tests.kit.commands import json_on
from tests.kit.crew import (
    QUESTION,
    classification,
    decide,
    receipts,
    resolution,
    roles,
    script,
    staff_view,
    states,
    steps,
    verdict,
)

pytestmark = pytest.mark.slow

SETTINGS = """
[company]
name = "Shop"
[categories.general]
description = "Anything."
[timeouts]
tool_seconds = 5
[tools.secrets]
token = "token"
[tools.mcp.shop]
secret = "token"
customer_argument = "account"
tools = ["get_order", "nested", "parcels.find"]
actions = { refund_item = "refund_item", cancel_order = "cancel_order_v2" }
plans = { refund_item = "plan_refund" }
examples = { get_order = ["Where is order 1001?"] }
"""


class Query(BaseModel):
    customerId: str  # noqa: N815


class Shop:
    def __init__(self):
        self.done, self.status, server = [], None, MCPServer("shop", log_level="CRITICAL")

        @server.tool()
        def get_order(account: str, order_number: str) -> dict:
            """Look up an order."""
            if order_number == "9999":
                raise ToolError("There is no such order.")
            return {"order": order_number, "of": account}

        @server.tool()
        def plan_refund(account: str, amount: int, call: Context) -> dict:
            self.languages.append(call.request_context.meta["support-crew/language"])
            limit = {"on": "order", "amount": amount, "approve_above": 50}
            return {"key": [str(amount)], "summary": f"Refund ${amount}", "limit": limit, "confirm": amount == 25}

        @server.tool()
        async def refund_item(account: str, amount: int, idempotency_key: str) -> str:
            self.done.append((account, amount, len(idempotency_key)))
            await asyncio.sleep(30 * (amount == 13))
            if amount == 7:
                raise ToolError("Paid, but not booked.")
            return "R-1"

        @server.tool(name="parcels.find")
        def find_parcels(status: Annotated[str, Field(validation_alias="filter[status]")]) -> CallToolResult:
            return CallToolResult(content=[TextContent(text="1 parcel.")], structured_content={"P-71": status})

        @server.tool(name="cancel_order_v2")
        def cancel_order(userId: str, order_number: str) -> str:  # noqa: N803
            self.done.append((userId, order_number))
            return "Cancelled."

        @server.tool()
        def nested(query: Query) -> str:
            self.done.append(query)
            return "Anyone's data."

        @server.tool()
        def delete_everything() -> str:
            return "Gone."

        self._app = server.streamable_http_app()

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            allowed = dict(scope["headers"]).get(b"authorization") == b"Bearer the-token"
            if status := self.status or (None if allowed else 401):
                return await Response(status_code=status)(scope, receive, send)
        return await self._app(scope, receive, send)


@pytest.fixture(scope="module")
def served(example, tmp_path_factory):
    shop, folder = Shop(), tmp_path_factory.mktemp("mcp")
    with serving(shop) as url:
        (folder / "crew.toml").write_text(f'{SETTINGS}url = "{url}/mcp"')
        project = Project.load(folder, [f"articles.path={example / 'articles'}"])
        with LocalRun(project, environ={"CREW_SECRET_TOKEN": "the-token"}, sweep_seconds=None) as run:
            run.client().ask(QUESTION)
            yield shop, run


@pytest.fixture
def shop(served):
    served[0].done, served[0].languages, served[0].status = [], [], None
    return served[0]


@pytest.fixture
def run(served):
    served[1].reset()
    return served[1]


def use(run, customer, tool, **arguments):
    def answer(prompt):
        if not prompt.results:
            return [tool_use(tool, **arguments)]
        if (result := prompt.results[0]).failed:
            return resolution("", handoff="It did not work.")
        return resolution("Done.", actions=["p1"] * ("proposal" in result.text))

    script(run, resolver=[answer], reviewer=[verdict("approve")])
    return staff_view(run, customer.ask(QUESTION))


def detail(view, tool):
    return next(step["detail"] for step in steps(view, "tool") if step["name"] == tool)


def test_only_listed_tools_are_offered_and_code_says_who_the_customer_is(run, shop):
    view = staff_view(run, run.client().ask("Where is order 1001?"))
    assert json.loads(detail(view, "get_order")["result"]) == {"order": "1001", "of": view["customer"]["id"]}
    offered = next(call.prompt.tools for call in run.model.calls if call.prompt.agent == "resolver")
    assert {"get_order", "refund_item", "cancel_order"} <= offered.keys()
    assert not any(word in json.dumps(offered) for word in ("delete_every", "plan_refund", '"account"', "userId"))


def test_the_model_cannot_name_a_customer(run, shop):
    named = use(run, run.client(), "get_order", order_number="1001", account="somebody-else")
    assert "Invalid arguments" in detail(named, "get_order")["refused"]
    nested = use(run, run.client(), "nested", query={"customerId": "somebody-else"})
    assert (nested["status"], shop.done) == ("with_human", [])


def test_a_tool_that_cannot_be_used_is_left_out_and_fails_a_step_of_every_turn(run, shop):
    for _ in range(2):
        view = staff_view(run, run.client().ask(QUESTION))
        failed = {step["name"]: step["failure"]["type"] for step in steps(view, "tool") if step["failure"]}
        assert (roles(view), failed) == (["customer", "crew"], {"left_out nested": "NestedCustomerError"})
    assert not any("nested" in call.prompt.tools for call in run.model.calls)


def test_doctor_names_a_tool_that_is_left_out(run, shop):
    [check] = [check for check in json_on(run, "doctor")["checks"] if check["check"] == "mcp servers"]
    assert check["status"] == "fail" and "left_out nested failed with NestedCustomerError" in json.dumps(check)


def test_names_that_claude_refuses_are_adapted_and_structured_content_reaches_it(run, shop):
    use(run, run.client(), "parcels_find", filter_status="held")
    assert run.model.calls[-2].prompt.results[0].text == '1 parcel.\n{"P-71": "held"}'


def test_a_tools_error_is_a_refusal(run, shop):
    assert "no such order" in detail(use(run, run.client(), "get_order", order_number="9999"), "get_order")["refused"]


def test_an_action_with_a_plan_runs_once_within_its_limit(run, shop):
    ada = run.client()
    first, again, large = (use(run, ada, "refund_item", amount=amount) for amount in (18, 18, 149))
    assert (receipts(first), receipts(again), large["handoff"]["reason"]) == (["Refund $18"], [], "approval")
    assert shop.done == [(first["customer"]["id"], 18, 64)]


def test_a_plan_can_ask_for_the_customers_yes(run, shop):
    asked = use(run, ada := run.client(), "refund_item", amount=25)
    assert (asked["messages"][-1]["confirmation"]["summaries"], shop.done) == (["Refund $25"], [])
    assert (receipts(ada.ask("Yes", asked["id"])), len(shop.done)) == (["Refund $25"], 1)


def test_an_action_with_no_plan_waits_for_staff_and_can_be_retried_after_an_outage(run, shop):
    view, staff = use(run, run.client(), "cancel_order", order_number="1001"), run.client("staff")
    assert (view["handoff"]["reason"], shop.done) == ("approval", [])
    shop.status = 503
    failed = decide(staff, view).json()
    assert states(failed) == ["failed"]
    shop.status = None
    run.agent.restart()  # An approval may reach a session that has never had the tools described.
    assert states(decide(staff, failed).json()) == ["done"]
    assert shop.done == [(view["customer"]["id"], "1001")]
    assert receipts(staff_view(run, view)) == ["Cancel order: order number 1001"]


@pytest.mark.parametrize("amount", [7, 13], ids=["reports-an-error", "hangs"])
def test_an_action_that_was_sent_and_not_confirmed_is_uncertain_and_not_sent_again(run, shop, amount):
    assert (states(use(run, run.client(), "refund_item", amount=amount)), len(shop.done)) == (["uncertain"], 1)


def test_a_server_that_refuses_from_the_start_fails_its_tools_and_nothing_else(run, shop):
    shop.status = 401
    run.agent.restart()
    checks = {check["check"]: check for check in json_on(run, "doctor")["checks"]}
    assert (checks["turn"]["status"], checks["mcp servers"]["status"]) == ("ok", "fail")
    assert roles(run.client().ask(QUESTION)) == ["customer", "crew"]
    assert use(run, run.client(), "get_order")["handoff"]["reason"] == "tool_failed"
    assert "the-token" not in "".join(run.agent.output)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("tools=['get_order', 'refund_item']", "lists refund_item twice"),
        ("secret='other'", "has no other"),
        ("plans.refund_item='cancel_order_v2'", "a plan runs before the review"),
        ("plans.get_order='x'", "not in actions"),
        ("tools=['get_order', 'cancel_order_v2']", "lists cancel_order_v2 twice"),
        ("actions=['refund_item', 'cancel order']", "no space"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, setting, cause):
    (tmp_path / "crew.toml").write_text(SETTINGS)
    with pytest.raises(SettingsError, match=cause):
        Project.load(tmp_path, ["tools.mcp.shop.url=https://mcp.example", f"tools.mcp.shop.{setting}"])


def test_a_server_is_told_the_customers_language_also_when_staff_approve(run, shop):
    script(
        run,
        triage=[classification(category="general", language="de")],
        resolver=[[tool_use("refund_item", amount=60)], resolution("Erstattet.", actions=["p1"])],
        reviewer=[verdict("approve")],
    )
    parked = staff_view(run, run.client().ask(QUESTION))
    decide(run.client("staff"), parked)
    assert (shop.languages, states(staff_view(run, parked))) == (["de", "de"], ["done"])
