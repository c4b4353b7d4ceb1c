"""What staff have written and not sent: after the tab has closed, in a second tab, and for the next person."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.kit.browser import (
    SHIPPING,
    answering,
    button,
    check_access,
    editor,
    freeze,
    new_name,
    read,
    reply,
    stored_by,
)

pytestmark = pytest.mark.browser

FULL = "Storage.prototype.setItem = () => { throw new DOMException('Full', 'QuotaExceededError') }; null"


@pytest.fixture
def ticket(run):
    run.model.responder = answering("Three days.", "veto")
    return run.client().ask(SHIPPING)["id"]


def another_tab(run, visitors, page, name, ticket):
    run.token(name, staff=True)
    tab = visitors.new_tab(page.context)
    tab.goto(f"{run.url}/?login_hint={name}#/tickets/{ticket}")
    read(tab.locator(".notice").last)
    return tab


def field(page, name="Reply to the customer"):
    return page.get_by_role("textbox", name=name)


def test_a_reply_a_note_and_an_edit_outlive_the_tab_for_their_writer_alone(run, visitors, ticket):
    first = visitors.signed_in(name := new_name(), f"#/tickets/{ticket}", staff=True)
    button(first, "Edit the words").click()
    editor(first).fill("My edit")
    first.locator(".source-choice input").uncheck()
    check_access(first)
    field(first).fill("My reply")
    button(first, "Note").click()
    field(first, "Private note").fill("She is a fraud")
    first.close()

    colleague = another_tab(run, visitors, first, new_name(), ticket)
    assert colleague.get_by_role("textbox").evaluate_all("(all) => all.map((each) => each.value)") == [""]
    page, second = (another_tab(run, visitors, first, name, ticket) for _ in range(2))
    expect(field(page, "Private note")).to_have_value("She is a fraud")
    expect(editor(page)).to_have_value("My edit")
    button(page, "Approve and send").click()
    expect(page.locator(".from-staff .bubble")).to_have_text("My edit")
    assert run.client("staff").ticket(ticket)["messages"][-1]["citations"] == []

    for tab in (page, second):
        button(tab, "Reply (unsent)").click()
        expect(field(tab)).to_have_value("My reply")
    button(page, "Send").click()
    expect(field(second)).to_have_value("")
    expect(second.locator(".from-staff time")).to_have_count(2)
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert "fraud" not in stored_by(page)


def test_leaving_asks_first_only_while_words_could_not_be_stored(visitors, ticket):
    page, asked = visitors.staff(f"#/tickets/{ticket}"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    field(page).click()
    field(page).fill("Stored")
    page.reload()
    field(page).click()
    page.evaluate(FULL)
    field(page).fill("Not stored")
    with page.expect_event("dialog"):
        page.close(run_before_unload=True)
    expect(field(page)).to_have_value("Not stored")
    assert asked == ["beforeunload"]


def test_a_reply_to_a_colleagues_ticket_can_be_edited_and_not_sent_anyway(run, visitors, ticket):
    page = visitors.staff(f"#/tickets/{ticket}")
    read(page.locator(".notice").last)
    with freeze(page):
        run.client("staff").post(f"/api/staff/tickets/{ticket}/replies", {"id": "reply-0001", "text": "I have this."})
        reply(page, "Let me look.")
    read(page.get_by_text("I have this."))
    expect(page.locator(".unsent button")).to_have_text(["Edit"])
    run.client("staff").post(f"/api/staff/tickets/{ticket}/release")
    expect(page.locator(".unsent button")).to_have_text(["Edit", "Send anyway"])
    expect(page.locator(".unsent .primary")).to_have_text("Edit")


def test_words_that_were_left_for_a_week_leave_the_browser(visitors, ticket):
    page = visitors.staff(f"#/tickets/{ticket}")
    field(page).fill("Long forgotten")
    for days, stays in ((6, True), (8, False)):
        page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=days))
        page.reload()
        assert ("Long forgotten" in stored_by(page)) == stays


@pytest.mark.parametrize(("own", "typed"), [("ticket-ab{}", str.upper), ("Ticket-AB{}", str)])
def test_a_ticket_is_found_by_its_id_in_capitals(run, visitors, own, typed):
    ticket = run.client().ask(SHIPPING, own.format(new_name()))["id"]
    page = visitors.staff(f"#/search?q={typed(ticket)}")
    expect(page.locator("tbody a")).to_have_attribute("data-ticket", ticket)


@pytest.mark.parametrize(("own", "typed"), [("ticket-ab{}", str.upper), ("Ticket-AB{}", str)])
def test_a_link_in_capitals_opens_its_ticket_for_the_customer_and_staff(run, visitors, own, typed):
    ticket = run.client(name := new_name()).ask(SHIPPING, own.format(name))["id"]
    for page in (visitors.signed_in(name, f"#/tickets/{typed(ticket)}"), visitors.staff(f"#/tickets/{typed(ticket)}")):
        expect(page.locator(".from-customer .bubble")).to_have_text(SHIPPING)
        assert page.url.endswith(f"#/tickets/{ticket}")
