"""The crew answers tickets that begin in Zendesk, and gives way to its agents."""

import io

import pytest
from PIL import Image

from local_cloud.zendesk.account import NewUser
from support_crew.api.views import StaffTicketView
from support_crew.errors import ConflictError, NotFoundError
from support_crew.report.counts import resolution
from support_crew.settings.helpdesks import Answering
from support_crew.settings.rollout import with_mode
from support_crew.store import arrivals, desk, erasure, helpdesk_feed, playbooks
from support_crew.store.files import pictures_key
from support_crew.store.turns import LeaseLostError
from support_crew.tickets import Draft, Incoming, Outcome, Rest
from tests.kit.helpdesk import ANN, APPROVAL, DRAFT, REFUND, VETO, Stage, in_order, updating
from tests.kit.store import ANSWER, NO_FILES, SAM, NoMemories


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage.start("handoffs.zendesk.answer={}", 'email.address="help@shop.example"')


def choose(stage, **answer):
    handoffs = stage.table.settings.handoffs
    object.__setattr__(handoffs.zendesk, "answer", Answering(**answer))
    helpdesk_feed.current(stage.table)


def asked(stage, **fields):
    theirs = stage.begin_there(**fields)
    stage.sync()
    return theirs


def ours(stage, theirs, *, public):
    by_us = (each for each in theirs.comments if each["author_id"] == stage.account.admin.id)
    return [each["body"] for each in by_us if each["public"] == public]


def is_left_alone(stage):
    with pytest.raises(NotFoundError):
        stage.ticket  # noqa: B018
    return True


def test_a_live_answer_is_one_public_reply_and_the_crew_never_answers_itself(stage):
    theirs = asked(stage, tags=["vip"])
    assert (stage.ticket.subject, stage.ticket.customer.guest, stage.ticket.contact) == ("My tent", True, ANN.email)
    stage.answer()
    stage.zendesk.faults.add("lost_answer", when=updating)
    stage.deliver()
    stage.sync()
    [reply] = ours(stage, theirs, public=True)
    assert (
        in_order(reply, "Post it back.", "From our help centre", "Return an item", "AI assistant")
        and "Ref" not in reply
    )
    assert (theirs.status, theirs.tags, len(theirs.comments)) == ("pending", ["vip", "support_crew_answered"], 2)
    assert (stage.turn(), [each.mailing for each in stage.messages]) == (None, [None, None])

    stage.act(theirs, status="solved")
    stage.sync()
    assert (stage.ticket.status, resolution(stage.ticket), stage.owed) == ("closed", "assumed", 0)


@pytest.mark.slow
def test_comments_in_a_row_get_one_turn_and_a_newer_one_keeps_the_ticket_open(stage):
    theirs = stage.begin_there("Hello")
    stage.act(theirs, "It is about my tent", by=theirs.requester)
    stage.sync()
    turn = stage.turn()
    assert turn.message == "My tent\n\nHello\n\nIt is about my tent"
    stage.act(theirs, "And the pole", by=theirs.requester)
    stage.db.close(stage.db.finish(turn, ANSWER))
    stage.deliver()
    assert (len(ours(stage, theirs, public=True)), theirs.status, stage.turn().message) == (1, "new", "And the pole")


@pytest.mark.parametrize(
    ("reply", "fate"),
    [("Hi Ann,\nPost it back.\nAgent", "unchanged"), ("Post it back by Friday.", "edited"), ("Keep it.", "discarded")],
)
@pytest.mark.slow
def test_a_draft_is_a_private_note_that_changes_nothing_else_and_its_fate_is_counted(stage, reply, fate):
    stage.table.settings = with_mode(stage.table.settings, "drafts")
    theirs = asked(stage)
    stage.answer(DRAFT)
    stage.deliver()
    [note] = ours(stage, theirs, public=False)
    assert ("Post it back." in note, ours(stage, theirs, public=True), stage.queue) == (True, [], (0, 0))
    assert (theirs.status, theirs.priority, theirs.tags) == ("new", None, [])
    stage.act(theirs, reply)
    stage.sync()
    assert (stage.ticket.tally.drafts, len(theirs.comments)) == ({f"orders:{fate}": 1}, 3)


@pytest.mark.parametrize(("theirs_was", "then"), [(None, "high"), ("urgent", "urgent")])
@pytest.mark.slow
def test_a_handoff_leaves_the_ticket_to_the_agents(stage, theirs_was, then):
    theirs = asked(stage, priority=theirs_was)
    stage.answer(VETO)
    stage.deliver()
    [note] = ours(stage, theirs, public=False)
    assert "Needs a person (veto, high priority)\nA return\nIt promises too much." in note
    assert (theirs.priority, theirs.tags, ours(stage, theirs, public=True)) == (then, ["support_crew_handoff"], [])
    stage.act(theirs, "Hello?", by=theirs.requester)
    stage.sync()
    assert (stage.turn().task, stage.queue) == ("triage", (0, 0))


@pytest.mark.parametrize("when", ["in mid-turn", "after the turn", "as the reply is on its way"])
@pytest.mark.parametrize("does", ["takes it", "answers", "solves it", "merges it", "deletes it"])
@pytest.mark.slow
def test_the_crew_is_silent_once_an_agent(stage, does, when):
    def agent(_=None):
        stage.db.wait(seconds=1)
        {
            "takes it": lambda: stage.act(theirs, assignee_id=stage.account.agent.id),
            "answers": lambda: stage.act(theirs, "Keep it."),
            "solves it": lambda: stage.act(theirs, status="solved"),
            "merges it": lambda: stage.account.merge(stage.account.agent, other, [theirs]),
            "deletes it": lambda: stage.account.delete(theirs),
        }[does]()

    other = stage.begin_there(assignee_id=stage.account.agent.id)
    theirs = asked(stage)
    turn = stage.turn()
    if when == "in mid-turn":
        agent()
        stage.sync()
        with pytest.raises(LeaseLostError):
            stage.db.finish(turn, ANSWER)
    else:
        stage.db.close(stage.db.finish(turn, ANSWER))
        if when == "after the turn":
            agent()
        else:
            stage.zendesk.faults.add("outage", when=lambda request: updating(request) and agent())
        stage.sync()
    stage.sync()
    assert (ours(stage, theirs, public=True), ours(stage, theirs, public=False), stage.queue) == ([], [], (0, 0))
    assert len(stage.db.history("reply.withheld", stage.ticket_id)) == (when != "in mid-turn")
    assert (resolution(stage.ticket), stage.ticket.transferred) == (None, does in ("takes it", "answers"))
    if theirs.status not in ("closed", "deleted"):
        stage.act(theirs, "One more thing", by=theirs.requester)
        stage.sync()
        assert (stage.texts("customer")[-1], stage.turn(), stage.queue) == ("One more thing", None, (0, 0))
        with pytest.raises(ConflictError, match="helpdesk"):
            desk.hand_back(stage.table, SAM, stage.ticket_id, dismiss=True)


@pytest.mark.parametrize("taken", [False, True])
@pytest.mark.slow
def test_an_action_is_decided_in_the_console_and_its_receipt_is_posted(stage, taken):
    choose(stage, trust_requesters=True)
    theirs, db = asked(stage), stage.db
    assert (stage.ticket.customer.guest, stage.ticket.customer.email) == (False, ANN.email)
    stage.answer(APPROVAL)
    stage.deliver()
    assert (f"/#/tickets/{stage.ticket_id}" in theirs.text, stage.queue) == (True, (1, 1))
    if taken:
        stage.act(theirs, assignee_id=stage.account.agent.id)
    change = desk.decide(stage.table, SAM, stage.ticket_id, stage.ticket.handoff.id, True)
    turn, _ = db.act(db.start(change.turn), REFUND, receipt="Reference R-7")
    db.close(db.finish(turn, Outcome(kind="reply", draft=APPROVAL.draft)))
    stage.sync()
    [reply] = ours(stage, theirs, public=True)
    assert in_order(reply, "Refunded.", "Reference R-7") and "Sam approved" in theirs.text
    assert (theirs.status, stage.queue) == ("pending", (0, 0))


@pytest.mark.slow
def test_a_confirmation_is_asked_for_in_public_and_the_yes_leads_to_staff(stage):
    choose(stage, trust_requesters=True)
    theirs = asked(stage)
    draft = APPROVAL.draft.but(preface="I can refund it.", actions=(REFUND.but(confirm=True),))
    stage.answer(Outcome(kind="asked", draft=draft))
    stage.sync()
    [request] = ours(stage, theirs, public=True)
    assert in_order(request, "I can refund it.", "Refund $80", '"yes"') and "Refunded." not in theirs.text
    assert theirs.status == "pending"
    stage.act(theirs, "Yes please\n\nAnn", by=theirs.requester)
    stage.sync()
    turn = stage.turn()
    assert (turn.task, turn.channel, turn.draft.actions[0].confirmed) == ("confirmation", "helpdesk", True)
    stage.db.close(stage.db.finish(turn, APPROVAL.but(draft=turn.draft)))
    stage.sync()
    assert ("Approve or decline in the console: Refund $80" in theirs.text, stage.queue) == (True, (1, 1))


@pytest.mark.parametrize("assigned", ["before", "after"])
def test_a_yes_counts_whether_an_agent_is_assigned_before_or_after_the_request(stage, assigned):
    choose(stage, trust_requesters=True)
    theirs, db = asked(stage), stage.db
    draft = APPROVAL.draft.but(actions=(REFUND.but(confirm=True),))
    if assigned == "before":
        stage.answer(DRAFT.but(draft=draft))
        stage.act(theirs, assignee_id=stage.account.agent.id)
        stage.sync()
        change = desk.decide(stage.table, SAM, stage.ticket_id, stage.ticket.handoff.id, True)
        db.close(db.finish(db.start(change.turn), Outcome(kind="asked", draft=draft)))
    else:
        stage.answer(Outcome(kind="asked", draft=draft))
    stage.sync()
    stage.act(theirs, assignee_id=stage.account.agent.id)
    stage.act(theirs, "yes", by=theirs.requester)
    stage.sync()
    turn = stage.turn()
    assert (turn.task, turn.draft.actions[0].confirmed) == ("confirmation", True)
    turn, _ = db.act(turn, turn.draft.actions[0], receipt="Reference R-7")
    db.close(db.finish(turn, Outcome(kind="reply", draft=turn.draft)))
    stage.sync()
    assert ("Reference R-7" in ours(stage, theirs, public=True)[-1], stage.queue) == (True, (0, 0))


def asked_to_confirm(stage):
    choose(stage, trust_requesters=True)
    theirs = asked(stage)
    stage.answer(Outcome(kind="asked", draft=APPROVAL.draft.but(actions=(REFUND.but(confirm=True),))))
    stage.sync()
    stage.act(theirs, assignee_id=stage.account.agent.id)
    return theirs


def test_a_no_is_acknowledged_though_an_agent_is_assigned(stage):
    theirs = asked_to_confirm(stage)
    stage.act(theirs, "no", by=theirs.requester)
    stage.sync()
    stage.turn()
    stage.sync()
    assert (in_order(ours(stage, theirs, public=True)[-1], "not done", "Refund $80"), stage.queue) == (True, (0, 0))


@pytest.mark.parametrize("meanwhile", ["another question", "a reply", "solved"])
def test_the_agents_are_told_once_when_a_yes_comes_to_nothing(stage, meanwhile):
    theirs = asked_to_confirm(stage)
    if meanwhile != "another question":
        stage.act(theirs, **{"status": "solved"} if meanwhile == "solved" else {"text": "I will see to it."})
        stage.sync()
    stage.act(theirs, "yes", by=theirs.requester)
    if meanwhile == "another question":
        stage.act(theirs, "And where is my tent?", by=theirs.requester)
    stage.sync()
    assert stage.turn() is None
    stage.sync()
    assert (sum("has lapsed" in each for each in ours(stage, theirs, public=False)), stage.queue) == (1, (0, 0))


@pytest.mark.parametrize("withdraw", [False, True])
def test_the_requester_hears_of_a_decline_and_not_of_a_withdrawal(stage, withdraw):
    choose(stage, trust_requesters=True)
    theirs = asked(stage)
    stage.answer(APPROVAL)
    stage.sync()
    desk.decide(stage.table, SAM, stage.ticket_id, stage.ticket.handoff.id, False, withdraw=withdraw)
    stage.sync()
    assert [in_order(each, "declined", "Refund $80") for each in ours(stage, theirs, public=True)] == [True][withdraw:]
    assert (theirs.status in ("new", "open"), stage.queue) == (True, (0, 0))
    shown = StaffTicketView.read(stage.table, stage.ticket, None).messages
    assert [each.unposted for each in shown if each.role == "notice"] == [True, False][: 2 - withdraw]


@pytest.mark.slow
def test_a_partial_reply_is_posted_and_the_rest_stays_in_the_agents_sight(stage):
    theirs = asked(stage)
    rest = Rest(reason="no_article", detail="Nothing on poles.")
    stage.answer(ANSWER.but(draft=ANSWER.draft.but(rest=rest)))
    stage.sync()
    [reply], [note] = ours(stage, theirs, public=True), ours(stage, theirs, public=False)
    assert "Post it back." in reply and "Nothing on poles." in note
    assert (theirs.status, theirs.tags, stage.queue) == ("new", ["support_crew_handoff"], (0, 0))


@pytest.mark.slow
def test_while_the_crew_is_paused_the_agents_get_a_note_and_the_customer_nothing(stage):
    playbooks.set_paused(stage.table, SAM, True)
    theirs = asked(stage)
    assert stage.turn() is None
    stage.sync()
    [note] = ours(stage, theirs, public=False)
    assert ("paused" in note, ours(stage, theirs, public=True), stage.queue) == (True, [], (0, 0))


@pytest.mark.slow
def test_the_agents_hear_of_a_related_mail(stage):
    theirs = asked(stage)
    stage.answer(VETO)
    stage.sync()
    mail = Incoming(text="Forget it", channel="email")
    related = {stage.ticket_id: "earlier"}
    arrivals.arrive(stage.table, arrivals.Arrival("one", stage.ticket.customer, "mail-1", mail, related=related))
    stage.sync()
    assert "mail-1" in ours(stage, theirs, public=False)[-1] and ours(stage, theirs, public=True) == []


@pytest.mark.parametrize("comment", [{"type": "VoiceComment"}, {"via": {"channel": "twitter"}}], ids=str)
@pytest.mark.slow
def test_a_voicemail_and_a_post_on_social_media_are_left_alone(stage, comment):
    stage.begin_there().comments[0].update(comment)
    stage.sync()
    assert is_left_alone(stage)


@pytest.mark.slow
def test_a_reply_from_the_console_is_posted_there(stage):
    theirs = asked(stage)
    desk.reply(stage.table, SAM, stage.ticket_id, "reply-1", "I have it. {{ticket.comments}} {&#123;x}}")
    stage.sync()
    assert "Sam is answering in the console" in theirs.text and "filled in" not in theirs.text
    assert len(ours(stage, theirs, public=True)) == 1


@pytest.mark.parametrize(
    "ticket",
    [
        {"sender": "no-reply@shop.example"},
        {"sender": "mailer-daemon@example.com"},
        {"subject": "Automatic reply: your order"},
        {"submitter_id": 1002},
        {"assignee_id": 1002},
        {"status": "hold"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_robots_ticket_and_an_agents_are_left_alone(stage, ticket):
    asked(stage, **ticket)
    assert is_left_alone(stage)


@pytest.mark.slow
def test_somebody_who_is_copied_gets_no_answer_and_the_ticket_stays_in_the_agents_sight(stage):
    theirs = asked(stage)
    stage.act(theirs, "What about mine?", by=stage.account.user(NewUser(name="Bo", email="bo@example.com")))
    stage.answer()
    stage.act(theirs, "Automatic reply: I am away", by=theirs.requester)
    stage.sync()
    assert (stage.texts("customer"), stage.turn(), theirs.status) == (["Can I return it?"], None, "new")
    assert len(ours(stage, theirs, public=True)) == 1


@pytest.mark.slow
def test_a_robot_that_answers_every_reply_is_soon_left_to_the_agents(stage):
    theirs = asked(stage)
    while turn := stage.turn():
        stage.db.close(stage.db.finish(turn, ANSWER))
        stage.deliver()
        stage.act(theirs, "Thank you for your mail.", by=theirs.requester)
        stage.sync()
    stage.deliver()
    assert len(ours(stage, theirs, public=True)) == stage.table.settings.email.replies_per_day
    assert (theirs.status, stage.ticket.transferred) == ("open", True)


@pytest.mark.slow
def test_only_chosen_tickets_are_answered_and_a_wider_choice_leaves_the_backlog(stage):
    choose(stage, groups=[5, 6], tags=["Returns"])
    left = [
        asked(stage, **fields)
        for fields in ({"group_id": 5}, {"tags": ["returns"]})
        if stage.db.wait(seconds=1) is None
    ]
    assert is_left_alone(stage)
    asked(stage, group_id=6, tags=["returns", "vip"])
    assert stage.turn()

    choose(stage)
    stage.ticket_id = helpdesk_feed.current(stage.table).ticket_id(str(left[0].id))
    stage.act(left[0], "Anybody?", by=left[0].requester)
    stage.sync()
    assert is_left_alone(stage)


@pytest.mark.parametrize("hours", [0, 25])
@pytest.mark.slow
def test_a_poll_does_not_bring_back_what_was_erased(stage, hours):
    theirs = asked(stage)
    [customer] = erasure.customers_named(stage.table, ANN.email)
    erasure.erase(stage.table, NoMemories(), NO_FILES, customer)
    for _ in range(2 * hours):
        stage.db.wait(minutes=30)
        helpdesk_feed.begin_poll(stage.table)
    for tombstone in erasure.due(stage.table):
        erasure.repeat(stage.table, NoMemories(), NO_FILES, tombstone)
    stage.act(theirs, "Anybody?", by=theirs.requester)
    stage.sync()
    assert is_left_alone(stage)
    asked(stage)
    assert stage.turn()


@pytest.mark.slow
def test_pictures_reach_the_crew_and_other_files_are_named(stage):
    Image.new("RGB", (40, 30)).save(picture := io.BytesIO(), "PNG")
    files = [("tent.png", "image/png", picture.getvalue()), ("run.exe", "application/octet-stream", b"MZ")]
    asked(stage, uploads=[stage.account.upload(*each).token for each in files])
    tent, program = stage.turn().attachments
    assert (tent.image, program.refused) == (True, "It is in the helpdesk.")
    assert stage.files.read(pictures_key(stage.ticket.customer.id, stage.ticket_id, tent))


@pytest.mark.slow
def test_a_reply_that_zendesk_will_never_take_is_shown_as_not_posted(stage, monkeypatch):
    theirs = asked(stage)
    monkeypatch.setattr("local_cloud.zendesk.account.MAX_COMMENTS", 1)
    stage.answer(Outcome(kind="reply", draft=Draft(text="Post it back.")))
    stage.sync()
    assert (len(stage.db.history("reply.withheld", stage.ticket_id)), theirs.status, stage.owed) == (1, "new", 0)
    assert stage.ticket.transferred
