from datetime import UTC, datetime
from decimal import Decimal

import pytest
from botocore.exceptions import ClientError
from moto.dynamodb.models.dynamo_type import Item

from local_cloud.memory import LABEL, MEMORY_ID
from support_crew import ids
from support_crew.aws.memory import Memory
from support_crew.store.rows import Key
from support_crew.store.table import StaleError, tally
from support_crew.tickets.events import MessageAdded
from tests.kit.store import Database


@pytest.fixture
def counters():
    partition = f"test#{ids.random_id()}"
    return Key(partition, "one"), Key(partition, "two"), Key(partition, "bystander")


def tallies(table, keys):
    rows = table.get_rows(keys)
    return [tally(rows, key) for key in keys]


def test_a_transaction_changes_all_of_its_rows_or_none_and_never_another(run, counters):
    table, (one, two, bystander) = run.table, counters
    table.write(table.add(bystander, 7))
    table.write(table.add(one, 1), table.add(two, 1))
    with pytest.raises(StaleError) as refused:
        table.write(table.add(one, 1), table.add(two, 1, cap=1))
    assert (refused.value.positions, tallies(table, counters)) == ([1], [1, 1, 7])
    table.write(table.delete(one), table.add(two, 1))
    assert tallies(table, counters) == [0, 2, 7]


def test_a_transaction_whose_answer_was_lost_is_not_applied_again_by_the_retry(run, counters):
    run.aws.faults.add("lost_answer", when=lambda call: call.caller == "operator")
    run.table.write(*(run.table.add(key, 1) for key in counters))
    assert [call.fault for call in run.aws.calls if call.caller == "operator"] == ["lost_answer", None]
    assert tallies(run.table, counters) == [1, 1, 1]


def test_a_row_over_dynamodbs_limit_is_refused_alone_and_undoes_its_transaction(run, counters):
    def put(key, size):
        item = {"pk": {"S": key.pk}, "sk": {"S": key.sk}, "a": {"S": "a" * size}, "b": {"S": "b" * size}}
        return {"TableName": run.table.name, "Item": item}

    client, (one, two, _) = run.table.client, counters
    with pytest.raises(ClientError, match="maximum allowed size"):
        client.put_item(**put(one, 205_000))
    with pytest.raises(ClientError, match="maximum allowed size"):
        client.transact_write_items(TransactItems=[{"Put": put(one, 1)}, {"Put": put(two, 205_000)}])
    assert not any(run.aws.moto.holds(run.table.name, put(key, 0)["Item"]) for key in counters)
    client.put_item(**put(one, 195_000))


def test_moto_keeps_no_copies_of_rows(run, counters):
    for _ in range(10):
        run.table.write(*(run.table.add(key, 1) for key in counters))
    assert len(Item.instances_tracked) < 10


def test_memory_ignores_a_repeated_event_labels_its_records_and_keeps_customers_apart(run):
    memory, customer = Memory(run.session, MEMORY_ID), ids.random_id()
    long_ago = datetime(2000, 1, 1, tzinfo=UTC)
    sent = MessageAdded(id="1", ticket="t", customer=customer, number=3, message=2, at=datetime.now(UTC), role="crew")
    for _ in range(2):
        memory.remember(customer, sent, ["I live in Toronto. Do you deliver?"], "Yes.")
    assert memory.recall(customer, "delivery", long_ago) == [f"{LABEL}I live in Toronto."]
    assert memory.recall("somebody-else", "delivery", long_ago) == []
    assert [memory.forget(customer) for _ in range(2)] == [(1, 1), (0, 0)]


def test_memory_enforces_the_patterns_that_boto3_does_not(run):
    with pytest.raises(ClientError, match="actorId must match"):
        run.session.client("bedrock-agentcore").list_sessions(memoryId=MEMORY_ID, actorId="ann@example.com")


def test_the_vault_needs_the_workload_token(run):
    with pytest.raises(ClientError, match="Unauthorized"):
        run.session.client("bedrock-agentcore").get_resource_oauth2_token(
            workloadIdentityToken="other", resourceCredentialProviderName="shop", scopes=[], oauth2Flow="M2M"
        )


def test_a_service_with_no_stand_in_says_so(run):
    with pytest.raises(ClientError, match="no stand-in for sqs"):
        run.session.client("sqs").list_queues()


def test_a_counter_that_python_would_write_with_an_exponent_can_still_be_added_to(counters):
    table, small = Database().table, Decimal("0.010109215")
    for amount in (small, -small, Decimal("1E-7"), 2):
        table.write(table.add(counters[0], amount, cap=5))
    assert tallies(table, counters[:1]) == [Decimal("2.0000001")]
