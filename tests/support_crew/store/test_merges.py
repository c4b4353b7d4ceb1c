import pytest

from support_crew.errors import ConflictError, NotFoundError
from support_crew.report.period import Period
from support_crew.report.summary import report
from support_crew.rules.replies import send_or_hold
from support_crew.store import arrivals, colleagues, desk, reads
from support_crew.store.files import file_key
from support_crew.tickets import Draft, Incoming, Outcome, User
from support_crew.tickets.actions import Proposal
from tests.kit.mailroom import Post
from tests.kit.store import ADA, ANSWER, BEN, SAM, TAM

ONE, TWO, ADDRESS = "ticket-1", "ticket-2", "ada@home.example"
STUCK = Outcome.handoff("no_article", "Nothing covers it.")
REFUND = Proposal(action="refund", arguments="{}", key="refund-1", summary="Refund $149")
REFUNDED = Draft(text="Refunded.", review="approved", actions=[REFUND])


@pytest.fixture
def post():
    return Post()


def ask(post, ticket, outcome, message="Hello", customer=ADA):
    post.db.wait(seconds=1)
    return post.db.exchange(ticket, f"turn-{post.db.time:%M%S}", message, customer, outcome=outcome)


def merge(post, source=TWO, into=ONE, staff=SAM, **more):
    return desk.merge(post.table, post.files, staff, source, into, **more)


def figures(post):
    return report(post.table, Period(post.db.time.date(), post.db.time.date()))


def test_what_is_open_moves_with_its_reason_and_can_be_asked_for_twice(post):
    ask(post, ONE, ANSWER)
    ask(post, TWO, STUCK, "Where is the rest?")
    for staff in (SAM, SAM, TAM):
        merge(post, staff=staff)
    one, two = post.tickets
    assert (two.status, two.merged_into, two.questions) == ("closed", ONE, [])
    assert [(one.messages[each.number - 1].text, each.reason) for each in one.questions] == [
        ("Where is the rest?", "no_article")
    ]
    assert [each.id for each in reads.queue(post.table, 10)[0]] == [ONE]


@pytest.mark.parametrize(("second", "resolved", "handed_off"), [(ANSWER, 1, 0), (STUCK, 0, 1)])
def test_the_report_counts_one_ticket_and_all_the_dollars(post, second, resolved, handed_off):
    ask(post, ONE, ANSWER)
    ask(post, TWO, second)
    before = figures(post)
    merge(post)
    after = figures(post)
    assert (after.tickets, after.confirmed + after.assumed, after.handed_off) == (1, resolved, handed_off)
    assert after.usd == before.usd > 0


def test_an_action_that_was_done_is_known_on_the_ticket_that_goes_on(post):
    ask(post, ONE, ANSWER)
    turn, _ = post.db.act(post.db.start(post.db.accept(TWO)), REFUND)
    post.db.close(post.db.finish(turn, send_or_hold(REFUNDED, turn.actions)))
    merge(post)
    assert [(each.key, each.state) for each in post.db.accept(ONE, "turn-next").earlier_actions] == [
        (REFUND.key, "done")
    ]


def test_a_ticket_with_an_action_that_waits_is_merged_into_and_not_away(post):
    ask(post, ONE, STUCK)
    ask(post, TWO, send_or_hold(REFUNDED, ()), "Refund it.")
    with pytest.raises(ConflictError):
        merge(post)
    before = post.db.ticket(TWO)
    merge(post, ONE, into=TWO)
    with pytest.raises(ConflictError, match="Read that"):
        desk.decide(post.table, SAM, TWO, before.handoff.id, True, seen=before.messages)


@pytest.mark.parametrize("other", [BEN, User(id="another-account", name="Ada", email=ADDRESS)])
def test_two_customers_tickets_are_never_merged(post, other):
    ask(post, ONE, STUCK, customer=ADA.but(email=ADDRESS))
    ask(post, TWO, STUCK, customer=other)
    with pytest.raises(ConflictError, match="one customer"):
        merge(post)


def test_verified_mail_moves_to_its_account_with_its_files_but_not_the_other_way(post):
    ask(post, ONE, STUCK, customer=ADA.but(email=ADDRESS))
    post.send(ADDRESS, "See the label.", files=[("label.txt", b"Size 9")], crew=Outcome(kind="noted"))
    mail = post.tickets[1].id
    with pytest.raises(ConflictError, match="one customer"):
        merge(post, ONE, into=mail)
    merge(post, mail)
    [file] = post.tickets[0].messages[-1].attachments
    assert post.files.read(file_key(ADA.id, ONE, file)) == b"Size 9"
    [reply] = desk.reply(post.table, SAM, ONE, "reply-1", "Thanks.").messages
    assert (reply.mailing, post.db.ticket(ONE).needs) == ("now", None)


def test_a_forgers_mail_is_not_merged_into_the_account_of_its_address(post):
    ask(post, ONE, STUCK, customer=ADA.but(email=ADDRESS))
    post.send(ADDRESS, "Hello", verdicts={"dmarc": "FAIL"}, crew=Outcome(kind="noted"))
    with pytest.raises(ConflictError, match="one customer"):
        merge(post, post.tickets[1].id)


def test_a_reply_to_a_merged_tickets_mail_goes_where_the_conversation_does(post):
    post.send(ADDRESS, "Wrong boots.")
    post.send(ADDRESS, "And wrong socks.", "Socks")
    boots, socks = post.tickets
    merge(post, socks.id, into=boots.id)
    post.send(ADDRESS, "Thanks", **post.reply_to(socks))
    assert [each.messages[-1].role for each in post.tickets] == ["crew", "notice"]


def test_a_customer_who_writes_in_the_merged_chat_is_answered_there(post):
    ask(post, ONE, ANSWER)
    ask(post, TWO, ANSWER)
    merge(post)
    ask(post, TWO, ANSWER)
    assert (post.tickets[1].merged_into, post.tickets[1].messages[-1].role, figures(post).tickets) == (None, "crew", 2)


@pytest.mark.parametrize("channel", ["chat", "server"])
def test_a_message_to_a_merged_ticket_reaches_the_person_who_has_the_conversation(post, channel):
    ask(post, ONE, send_or_hold(REFUNDED, ()), "Refund it.")
    ask(post, TWO, ANSWER)
    merge(post)
    before, words = desk.claim(post.table, SAM, ONE).ticket, Incoming(text="Do not refund it.", channel=channel)
    for _ in range(2):
        if channel == "chat":
            turn = post.db.accept(TWO, "turn-again", words)
        else:
            arrivals.arrive(post.table, arrivals.Arrival("message-1", ADA, TWO, words))
            turn = arrivals.next_turn(post.table, TWO)
    one, two = post.tickets
    assert [each.related.text for each in one.messages[before.messages :]] == [words.text]
    assert [two.messages[each.number - 1].text for each in two.questions] == [words.text]
    assert (two.needs, two.handoff.assignee, turn.for_staff) == ("reply", SAM, True)
    with pytest.raises(ConflictError, match="Read that"):
        desk.decide(post.table, SAM, ONE, before.handoff.id, True, seen=before.messages)
    post.db.close(post.db.finish(post.db.start(turn), Outcome(kind="noted")))
    merge(post)
    assert post.tickets[0].messages[-1].text == words.text


@pytest.mark.parametrize(("refund_on", "written_on"), [(ONE, TWO), (TWO, ONE)])
def test_every_message_is_shown_on_the_other_ticket_once_a_merged_one_is_open_again(post, refund_on, written_on):
    def write(ticket, turn_id, text):
        turn = post.db.accept(ticket, turn_id, Incoming(text=text))
        return post.db.start(turn)

    ask(post, ONE, send_or_hold(REFUNDED, ()) if refund_on == ONE else ANSWER, "Refund it.")
    ask(post, TWO, ANSWER)
    merge(post)
    reopening = Outcome(kind="noted") if refund_on == ONE else send_or_hold(REFUNDED, ())
    post.db.close(post.db.finish(write(TWO, "turn-hello", "Hello?"), reopening))
    before = desk.claim(post.table, SAM, refund_on).ticket
    write(written_on, "turn-regret", "Do not refund it.")
    with pytest.raises(ConflictError, match="Read that"):
        desk.decide(post.table, SAM, refund_on, before.handoff.id, True, seen=before.messages)
    assert post.tickets[refund_on == TWO].messages[-1].related.text == "Do not refund it."


def test_two_who_merge_in_opposite_directions_leave_one_ticket_open(post):
    ask(post, ONE, STUCK)
    ask(post, TWO, STUCK)
    merge(post)
    with pytest.raises(ConflictError, match="itself been merged"):
        merge(post, ONE, into=TWO, staff=TAM)
    assert len(post.db.ticket(ONE).questions) == 2


def test_a_message_that_staff_have_not_seen_stops_the_merge(post):
    ask(post, ONE, STUCK)
    ask(post, TWO, STUCK)
    ask(post, TWO, Outcome(kind="noted"), "This is about something else.")
    with pytest.raises(ConflictError, match="Read that"):
        merge(post, seen=2)


def test_a_colleague_is_told_of_an_assignment_and_of_others_notes(post):
    ask(post, ONE, STUCK)
    with pytest.raises(NotFoundError, match="colleague"):
        desk.assign(post.table, SAM, ONE, TAM.id)
    colleagues.note_presence(post.table, TAM)
    for _ in range(2):
        desk.assign(post.table, SAM, ONE, TAM.id)
    for staff in (TAM, SAM):
        post.db.wait(seconds=1)
        desk.add_note(post.table, staff, ONE, f"note-{staff.id}", "She rang.")
    assert post.db.ticket(ONE).assignee == TAM
    assert [(each.type, each.by) for each in colleagues.news(post.table, TAM)] == [
        ("note.added", SAM),
        ("ticket.claimed", SAM),
    ]
    assert colleagues.news(post.table, SAM) == []
    latest, earlier = colleagues.news(post.table, TAM)
    colleagues.mark_read(post.table, SAM, [earlier.id])
    colleagues.mark_read(post.table, TAM, [latest.id])
    assert colleagues.news(post.table, TAM) == [earlier]


def test_nobody_assigns_away_a_ticket_that_a_colleague_has_claimed(post):
    ask(post, ONE, STUCK)
    desk.claim(post.table, TAM, ONE)
    with pytest.raises(ConflictError, match="Tam"):
        desk.assign(post.table, SAM, ONE, SAM.id)


def test_a_colleague_who_still_has_the_merged_ticket_open_cannot_answer_it_a_second_time(post):
    ask(post, ONE, STUCK)
    ask(post, TWO, STUCK)
    merge(post)
    with pytest.raises(ConflictError, match=f"merged into ticket {ONE}"):
        desk.reply(post.table, TAM, TWO, "reply-0001", "Here you are.")
    assert (post.tickets[1].status, post.tickets[1].commands) == ("closed", ["notes"])
