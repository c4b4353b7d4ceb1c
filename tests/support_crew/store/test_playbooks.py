from datetime import timedelta
from decimal import Decimal

import pytest
from pydantic import ValidationError

from support_crew.errors import ConflictError, InvalidError, NotFoundError
from support_crew.playbook import Playbook, Switches, difference
from support_crew.report.period import Period
from support_crew.settings.rollout import is_live
from support_crew.settings.schema import Settings
from support_crew.store import audit, budgets, erasure, playbooks, reads, rehearsals, rows, turns
from tests.kit.store import ADA, NO_FILES, SAM, TAM, Database, NoMemories


@pytest.fixture
def db():
    return Database()


def publish(db, base, by=SAM, **parts):
    return playbooks.publish(db.table, by, base, Playbook(**parts))


def latest(db):
    return playbooks.latest(db.table)[1]


def audited(db):
    today = db.time.date()
    return sorted(each.action for each in audit.entries(db.table, Period.of(today, today, today)))


def spoil(db, key, **fields):
    db.table.write(db.table.set_fields(key, fields))


def test_a_version_changes_only_the_parts_that_it_names_and_has_its_author_and_difference(db):
    assert publish(db, 0, guidance=["Be brief."], withdrawn=["old"]) == 1
    assert publish(db, 1, TAM, guidance=["Be kind."]) == 2
    assert (latest(db).guidance, latest(db).withdrawn) == (("Be kind.",), ("old",))
    assert [(each.version, each.by, each.parts) for each in playbooks.history(db.table, None, 5)] == [
        (2, "Tam", ["guidance"]),
        (1, "Sam", ["guidance", "withdrawn"]),
    ]
    edits = difference(playbooks.read(db.table, 1), playbooks.read(db.table, 2))
    assert [(each.added, each.text) for each in edits] == [(False, "Be brief."), (True, "Be kind.")]
    assert publish(db, 2, guidance=["Be kind."]) == 2


def test_of_two_leads_who_read_the_same_version_only_one_publishes(db, monkeypatch):
    read_by_both = playbooks.latest(db.table)
    publish(db, 0, guidance=["Sam's"])
    with pytest.raises(ConflictError, match="latest version is 1"):
        publish(db, 0, TAM, guidance=["Tam's"])
    with monkeypatch.context() as at_the_same_moment:
        at_the_same_moment.setattr(playbooks, "latest", lambda _: read_by_both)
        with pytest.raises(ConflictError, match="just published"):
            publish(db, 0, TAM, guidance=["Tam's"])
    assert latest(db).guidance == ("Sam's",)
    assert audited(db) == ["playbook.published"]


def test_restoring_makes_one_new_version_and_leaves_a_pause_as_it_is(db):
    publish(db, 0, guidance=["First"])
    publish(db, 1, guidance=["Second"], paused=True)
    assert [playbooks.restore(db.table, SAM, 1) for _ in range(2)] == [3, 3]
    assert (latest(db).guidance, latest(db).paused) == (("First",), True)
    publish(db, 3, paused=False)
    playbooks.restore(db.table, SAM, 2)
    assert not playbooks.current(db.table).paused
    with pytest.raises(ConflictError):
        playbooks.restore(db.table, SAM, 1, base=4)
    with pytest.raises(NotFoundError):
        playbooks.restore(db.table, SAM, 6)
    assert audited(db) == ["crew.paused", "crew.resumed", *["playbook.published"] * 2, *["playbook.restored"] * 2]


def test_the_leads_pause_and_the_operators_are_one_and_it_has_its_own_words(db):
    publish(db, 0, paused=True, pause_message="We are answering by hand today.")
    turn = db.accept()
    assert (turn.outcome.reason, turn.playbook) == ("paused", 1)
    assert turn.published.text == "We are answering by hand today."
    assert playbooks.set_paused(db.table, reads.OPERATOR, False)
    assert db.accept("ticket-2").state == "claimed"
    assert playbooks.set_paused(db.table, reads.OPERATOR, True)
    playbooks.restore(db.table, SAM, 1)
    assert db.accept("ticket-4").published.text == db.table.settings.notices.handoff
    publish(db, 3, paused=False)
    assert db.accept("ticket-3").state == "claimed"


@pytest.mark.parametrize(("keep_notice", "notice"), [(False, "Checkout is down."), (True, None)])
def test_taking_back_an_answer_need_not_announce_an_outage_that_is_over(db, keep_notice, notice):
    publish(db, 0, notice="Checkout is down.")
    publish(db, 1, guidance=["Wrong."])
    publish(db, 2, notice=None)
    playbooks.restore(db.table, SAM, 1, keep_notice=keep_notice)
    assert (latest(db).guidance, latest(db).notice_at(db.time)) == ((), notice)


@pytest.mark.parametrize("damage", [{"content": "{"}, {"content": '{"of_a_later_release": 1}'}, {"format": 99}])
def test_a_playbook_that_cannot_be_read_sends_messages_to_people_until_a_version_is_restored(db, damage):
    publish(db, 0, guidance=["Good"])
    publish(db, 1, live_percent=0)
    for key in (playbooks.CURRENT_KEY, playbooks.version_key(2)):
        spoil(db, key, **damage)
    assert db.accept().outcome.reason == "paused"
    with pytest.raises(playbooks.UnreadableError):
        playbooks.set_paused(db.table, reads.OPERATOR, False)
    assert playbooks.set_paused(db.table, reads.OPERATOR, True)
    assert playbooks.restore(db.table, SAM, 1) == 3
    assert playbooks.set_paused(db.table, reads.OPERATOR, False)
    assert db.accept("ticket-2").playbook == 4


def test_a_stage_that_an_older_command_pauses_keeps_its_playbook(db):
    publish(db, 0, live_percent=0)
    db.table.write(db.table.put(rows.bare_row(rows.PAUSE_KEY)))
    assert latest(db).paused
    publish(db, 1, paused=False)
    assert (playbooks.current(db.table).paused, latest(db).live_percent) == (False, 0)


def test_a_notice_always_ends(db):
    publish(db, 0, notice="Checkout is down.")
    db.wait(hours=23)
    assert playbooks.current(db.table).notice_at(db.time) == "Checkout is down."
    db.wait(hours=1)
    assert playbooks.current(db.table).notice_at(db.time) is None
    publish(db, 1, guidance=["This does not bring it back."])
    assert latest(db).notice_at(db.time) is None
    for until in (db.time - timedelta(minutes=1), db.time + timedelta(days=31)):
        with pytest.raises(InvalidError, match="in the next 30 days"):
            publish(db, 2, notice="Again.", notice_until=until)
    publish(db, 2, notice="Again.")
    assert latest(db).notice_at(db.time) == "Again."


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"answers": [{"question": f"{n}?", "text": "x"} for n in range(201)]}, "at most 200"),
        ({"answers": [{"question": f"{n}?", "text": "語" * 4000} for n in range(9)]}, "at most 100 kB"),
        ({"answers": [{"question": each, "text": "x"} for each in ("Why?", "why? ")]}, "1 and 2 have the same"),
        ({"guidance": ["x" * 500] * 13}, "at most 6,000 characters"),
        ({"budgets": {}}, "unknown key budgets"),
    ],
)
def test_each_limit_is_stated(parts, cause):
    with pytest.raises(ValidationError, match=cause):
        Playbook(**parts)


@pytest.mark.parametrize("end", ["its agent is lost", "its customer is erased"])
def test_a_rehearsal_that_is_cut_short_is_booked_and_gives_back_the_rest_of_its_budget(db, end):
    ticket = db.exchange(cents=2).ticket
    opened = rehearsals.open_for(db.table, rehearsals.original(db.table, ticket.id, None), "first", Playbook())
    db.spend(db.start(opened), 3)
    if end == "its agent is lost":
        db.wait(minutes=10)
        [overdue] = turns.overdue(db.table)
        assert turns.close(db.table, *overdue).turn.outcome.reason == "failure"
        assert db.ticket() == ticket
    else:
        erasure.erase(db.table, NoMemories(), NO_FILES, ADA.id)
    booked = [row for row in reads.cost_rows(db.table, db.time.date(), db.time.date()) if row.level == "turn"]
    assert budgets.service_day_used(db.table) == sum(row.cost.usd for row in booked) == Decimal("0.05")


def test_a_category_must_exist(db):
    with pytest.raises(InvalidError, match=r"no category biling\. There are general"):
        publish(db, 0, category_modes={"biling": "drafts"})


@pytest.mark.parametrize(
    ("deployed", "switches", "live"),
    [
        ("live", {}, True),
        ("live", {"live_percent": 0}, False),
        ("drafts", {"live_percent": 100}, False),
        (None, {"live_percent": 100}, True),
        ("drafts", {"category_modes": {"all": "live"}}, True),
        ("live", {"live_percent": 100, "category_modes": {"all": "drafts"}}, False),
    ],
)
def test_the_playbook_overrides_who_answers(deployed, switches, live):
    categories = {"all": {"description": "All.", "mode": deployed}}
    settings = Settings(company={"name": "Shop"}, categories=categories, rollout={"mode": "drafts"})
    assert is_live(settings, "ada", "all", Switches(**switches)) is live
