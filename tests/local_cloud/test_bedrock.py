import io

import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, EventStreamError
from PIL import Image
from urllib3.exceptions import ProtocolError

from local_cloud.bedrock import BedrockRelay
from local_cloud.loopback import Server
from local_cloud.session import LocalSession
from support_crew.errors import ForbiddenError

SONNET, HAIKU = "us.anthropic.claude-sonnet-4-6", "us.anthropic.claude-haiku-4-5-20251001-v1:0"
HELLO = [{"role": "user", "content": [{"text": "Hello"}]}]
ONCE = Config(retries={"total_max_attempts": 1})


@pytest.fixture(scope="module")
def bedrock(shared_run):
    return LocalSession(shared_run.model_url, "us-east-1").client("bedrock-runtime", config=ONCE)


def events(client, **request):
    response = client.converse_stream(**{"modelId": SONNET, "messages": HELLO} | request)
    return {name: body for event in response["stream"] for name, body in event.items()}


def image(width=30, height=25, named="png", padding=0):
    Image.new("1", (width, height)).save(data := io.BytesIO(), "PNG")
    return {"image": {"format": named, "source": {"bytes": data.getvalue() + b"\0" * padding}}}


def showing(*blocks):
    return [{"role": "user", "content": [*blocks, {"text": "Hello"}]}]


def test_an_image_is_billed_by_its_pixels_and_not_by_its_bytes(run, bedrock):
    without, shown = (events(bedrock, messages=each) for each in (HELLO, showing(image(1000, 750, padding=50_000))))
    assert shown["metadata"]["usage"]["inputTokens"] - without["metadata"]["usage"]["inputTokens"] == 1000


@pytest.mark.parametrize(("model", "cached"), [(SONNET, True), (HAIKU, False)])
def test_a_prefix_is_written_once_and_then_read_if_it_is_long_enough_for_the_model(run, bedrock, model, cached):
    system = [{"text": "Be brief. " * 800}, {"cachePoint": {"type": "default"}}]
    first, second = (events(bedrock, modelId=model, system=system)["metadata"]["usage"] for _ in range(2))
    assert (first["cacheWriteInputTokens"] > 2000, first["cacheReadInputTokens"]) == (cached, 0)
    assert (second["cacheReadInputTokens"], second["cacheWriteInputTokens"]) == (first["cacheWriteInputTokens"], 0)
    assert (second["inputTokens"] < 10) == cached
    assert [call.usage.input for call in run.model.calls] == [first["inputTokens"], second["inputTokens"]]


@pytest.mark.parametrize(
    "request_",
    [
        {"modelId": "anthropic.claude-sonnet-4-6"},
        {"messages": [{"role": "assistant", "content": [{"text": "Hello"}]}]},
        {"messages": [{"role": "user", "content": [{"text": " "}]}]},
        {"messages": [{"role": "user", "content": [{"toolResult": {"toolUseId": "x", "content": []}}]}]},
        {"system": [{"text": "Be brief."}, *({"cachePoint": {"type": "default", "ttl": ttl}} for ttl in ("5m", "1h"))]},
        {"modelId": HAIKU, "additionalModelRequestFields": {"output_config": {"effort": "low"}}},
        {"requestMetadata": {"ticket": "<1>"}},
        {"messages": showing(image(named="jpeg"))},
        {"messages": showing(image(width=8001))},
        {"messages": showing(image(padding=3_750_000))},
        {"messages": showing(*[image()] * 21)},
        {"messages": [*HELLO, {"role": "assistant", "content": [image()]}, *HELLO]},
    ],
)
def test_a_request_that_bedrock_would_refuse_is_refused(run, bedrock, request_):
    with pytest.raises(ClientError, match="ValidationException"):
        events(bedrock, **request_)


def test_a_stream_can_end_early_in_three_ways(run, bedrock):
    for kind in ("cut", "stream_error", "drop"):
        run.model.faults.add(kind)
    assert "metadata" not in events(bedrock)
    with pytest.raises(EventStreamError):
        events(bedrock)
    with pytest.raises(ProtocolError):
        events(bedrock)
    assert "metadata" in events(bedrock)


def test_the_relay_signs_as_the_user_and_only_for_the_agent(run, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", run.model_url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "the-user")
    relay = BedrockRelay("us-east-1", {})
    with Server() as server, relay.http:
        server.serve(relay)
        session = LocalSession(server.url, "us-east-1")
        with pytest.raises(ClientError, match="AccessDenied"):
            events(session.client("bedrock-runtime"))
        keys = {"aws_access_key_id": "agent", "aws_secret_access_key": "x", "aws_session_token": relay.pass_token}
        assert "metadata" in events(session.client("bedrock-runtime", **keys))
    assert [call.caller for call in run.aws.calls if call.service == "bedrock-runtime"] == ["the-user"]


def test_bedrock_without_credentials_says_what_to_supply(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(ForbiddenError, match="AWS_PROFILE"):
        BedrockRelay("us-east-1", {})
