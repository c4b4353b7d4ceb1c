"""Working the desk: finding tickets, sharing them with colleagues, and pressing things twice."""

import pytest
from playwright.sync_api import expect

from support_crew import ids
from tests.kit.browser import (
    PHONE,
    SHIPPING,
    button,
    check_access,
    freeze,
    new_name,
    press_twice,
    read,
    region,
    reply,
    transcript,
)

pytestmark = pytest.mark.browser

SLOWLY_MS = 1_500


def queued(customer, message="Please call me"):
    ticket = ids.random_id()
    customer.post(f"/api/tickets/{ticket}/turns", {"turn": ids.random_id(), "message": message, "person": True})
    return ticket


def opened(visitors, ticket, name=None):
    page = visitors.signed_in(name, f"#/tickets/{ticket}", staff=True)
    read(page.locator(".notice, .from-crew").last)
    return page


def reply_box(page):
    return page.get_by_role("textbox", name="Reply to the customer")


def events(run, ticket):
    history = run.client("staff").ticket(ticket)["history"]
    return [event["type"].removeprefix("ticket.") for event in history if event["type"].startswith("ticket.")]


def lose_the_answer(page, pattern):
    """The request arrives, and from then on nothing gets through. Returns what ends the outage."""

    def arrive(route):
        page.route("**/api/tickets/*", lambda route: route.abort())
        route.fetch()
        route.abort()

    page.route(pattern, arrive, times=1)
    return lambda: page.unroute("**/api/tickets/*")


def test_anyone_is_found_by_address_or_id_and_a_ticket_shows_their_others(run, visitors):
    ada = run.client(name := new_name())
    answered, waiting = ada.ask(SHIPPING)["id"], queued(ada)
    customer = run.client("staff").ticket(waiting)["customer"]["id"]
    page = visitors.staff("#/recent")
    for words, found in [
        (f" Ada <{name.upper()}@example.com>", ["Please call me", SHIPPING]),
        ("nobody@example.com", []),
        (customer, ["Please call me", SHIPPING]),
        (f"{run.url}/#/tickets/{answered}", [SHIPPING]),
    ]:
        page.get_by_role("searchbox").fill(words)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No ticket found")).to_have_count(0 if found else 1)
        expect(page.locator("tbody a bdi")).to_have_text(found)
    page.get_by_role("link", name=SHIPPING).click()
    region(page, "Customer").get_by_role("link", name="Please call me").click()
    page.wait_for_url(f"**/{waiting}")


def test_a_ticket_that_is_gone_leaves_a_phone_a_way_back(visitors):
    page = visitors.staff(f"#/tickets/Gone-{ids.random_id()}", viewport=PHONE)
    expect(page.get_by_role("heading", name="There is no such ticket")).to_be_visible()
    expect(page.get_by_role("link", name="Queue")).to_be_visible()


def test_counts_are_true_filters_are_in_the_address_and_back_keeps_the_place(run, visitors):
    sam, ada = run.client(name := new_name(), staff=True), run.client()
    tickets = [queued(ada, f"Question {number}") for number in range(5)]
    for ticket in tickets[:4]:
        sam.post(f"/api/staff/tickets/{ticket}/claim")
    page = visitors.signed_in(name, staff=True, viewport={"width": 1440, "height": 380})
    page.route("**/queue?assignee=me", lambda route: route.continue_(url=f"{route.request.url}&limit=3"))
    page.get_by_role("link", name="Queue").click()
    waiting = sam.get("/api/staff/queue").json()["waiting"]
    expect(page.get_by_role("navigation").locator(".count")).to_have_text(f"{waiting} waiting")
    button(page, "Mine 4").click()
    page.reload()
    button(page, "Show more").click()
    expect(page.locator("tbody tr")).to_have_count(4)

    row = page.get_by_role("row", name="Question 3")
    row.scroll_into_view_if_needed()
    place = row.bounding_box()
    expect(row).to_contain_text("Unread")
    row.get_by_role("link").click()
    read(page.locator(".notice"))
    check_access(page)
    page.go_back()
    expect(row.get_by_role("link")).to_be_focused()
    expect(row).not_to_contain_text("Unread")
    assert row.bounding_box() == place

    page.route("**/queue?*reason=veto", lambda route: route.fulfill(json={"tickets": [], "cursor": "more"}))
    page.get_by_label("Reason").select_option("veto")
    expect(page.get_by_text("None so far")).to_be_visible()
    expect(button(page, "Show more")).to_be_visible()


def test_a_customer_who_writes_to_my_ticket_is_noticed_from_another_page(run, visitors):
    ticket = queued(ada := run.client())
    page = opened(visitors, ticket)
    reply_box(page).fill("On it.")
    page.keyboard.press("Enter")
    page.keyboard.type("**Sam**")
    button(page, "Preview").click()
    expect(page.get_by_role("group", name="Preview").locator("strong")).to_have_text("Sam")
    reply_box(page).press("Control+Enter")
    expect(page.locator(".from-staff time")).to_have_count(1)
    assert ada.ticket(ticket)["messages"][-1]["text"] == "On it.\n**Sam**"

    page.get_by_role("link", name="Report").click()
    ada.ask("Any news?", ticket)
    arrivals = page.get_by_role("complementary", name="New on your tickets")
    arrivals.get_by_role("link", name="Any news?").click()
    read(transcript(page).get_by_text("Any news?"))
    page.go_back()
    expect(page.get_by_role("heading", name="Report")).to_be_visible()
    expect(arrivals.get_by_role("link")).to_have_count(0)


def test_the_composers_tabs_and_tools_share_a_line_on_a_desktop_and_the_tools_never_part(run, visitors):
    def lines(*names):
        return len({round(button(page, name).bounding_box()["y"]) for name in names})

    page = opened(visitors, queued(run.client()))
    assert lines("Reply", "Note", "Ask the crew", "Saved replies", "Preview") == 1
    for width in (1366, 1280, 900, PHONE["width"]):
        page.set_viewport_size({"width": width, "height": 900})
        assert (lines("Reply", "Note", "Ask the crew"), lines("Saved replies", "Preview")) == (1, 1)


def test_a_slow_second_click_on_a_command_does_nothing_else(run, visitors):
    ticket, colleague = queued(run.client()), run.client("staff")
    colleague.post(f"/api/staff/tickets/{ticket}/replies", {"id": "reply-0001", "text": "That is settled."})
    colleague.post(f"/api/staff/tickets/{ticket}/release")
    page = opened(visitors, ticket)
    read(page.locator(".from-staff"))
    button(page, "Claim").focus()
    page.keyboard.press("Enter")
    expect(reply_box(page)).to_be_focused()
    for label in ("Release", "Claim", "Close", "Take over", "Hand back"):
        press_twice(button(page, label), SLOWLY_MS)
        expect(page.locator(".commands")).to_have_attribute("aria-busy", "false")
    expect(button(page, "Take over")).to_be_visible()
    expected = "claimed released claimed closed reopened handed_off claimed handed_back"
    assert events(run, ticket)[4:] == expected.split()


def test_a_colleagues_ticket_invites_a_note_and_is_released_only_on_purpose(run, visitors):
    ticket, colleague = queued(ada := run.client()), run.client("staff")
    page = opened(visitors, ticket)
    with freeze(page):
        colleague.post(f"/api/staff/tickets/{ticket}/close?dismiss=true")
        button(page, "Claim").click()
    expect(page.get_by_role("alert")).to_contain_text("has just left the queue")

    colleague.post(f"/api/staff/tickets/{ticket}/claim")
    expect(region(page, "Chat")).to_contain_text("staff@example.com has claimed this ticket")
    expect(reply_box(page)).to_have_count(0)
    button(page, "Note").click()
    page.get_by_role("textbox").fill("A reseller?")
    button(page, "Add note").click()
    expect(page.locator(".note")).to_contain_text("A reseller?")
    expect(region(page, "History")).to_contain_text("added a private note")
    assert "reseller" not in str(ada.ticket(ticket))

    page.get_by_role("textbox").fill("Not for the customer")
    press_twice(button(page, "Release"))
    expect(page.get_by_role("dialog")).to_contain_text("staff@example.com")
    check_access(page)
    assert events(run, ticket)[-1] == "claimed"
    button(page, "Release it").click()
    button(page, "Reply").click()
    expect(reply_box(page)).to_be_empty()


def test_what_arrived_though_its_answer_was_lost_is_not_done_twice_or_called_undone(run, visitors):
    page = opened(visitors, ticket := queued(run.client()))
    page.route("**/claim?*", lambda route: route.abort(), times=1)
    button(page, "Claim").click()
    expect(page.get_by_role("alert")).to_contain_text("That did not go through")

    reconnect = lose_the_answer(page, "**/claim?*")
    button(page, "Claim").click()
    expect(page.get_by_role("alert")).to_contain_text("No answer came")
    expect(region(page, "Trace")).to_contain_text("The connection is lost")
    reconnect()
    expect(button(page, "Claimed")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    reconnect = lose_the_answer(page, "**/replies?*")
    reply_box(page).fill("On it.")
    button(page, "Send").click()
    button(page, "Edit").click()
    expect(reply_box(page)).to_have_value("On it.")
    reconnect()
    expect(reply_box(page)).to_be_empty()

    reconnect = lose_the_answer(page, "**/notes")
    button(page, "Note").click()
    page.get_by_role("textbox").fill("Called them.")
    button(page, "Add note").click()
    expect(page.get_by_role("alert")).to_be_visible()
    reconnect()
    expect(page.get_by_role("textbox")).to_be_empty()
    expect(page.get_by_role("alert")).to_have_count(0)
    stored = run.client("staff").ticket(ticket)
    assert ([each["role"] for each in stored["messages"]].count("staff"), len(stored["notes"])) == (1, 1)


def test_close_waits_for_a_reply_that_is_still_being_sent_or_has_failed(run, visitors):
    page, sending = opened(visitors, queued(run.client())), []
    page.route("**/replies*", lambda route: sending.append(route))
    reply(page, "On its way.")
    expect(page.get_by_text("Your reply is still being sent.")).to_be_visible()
    expect(button(page, "Close")).to_be_disabled()
    sending[0].abort()
    expect(page.get_by_text("Your reply has not been sent.")).to_be_visible()
    expect(button(page, "Close")).to_be_disabled()
    page.unroute("**/replies*")
    button(page, "Retry").click()
    button(page, "Close").click()
    expect(page.locator(".facts")).to_contain_text("Closed")


def test_a_dismissal_does_not_cover_a_message_that_came_while_it_was_being_asked_for(run, visitors):
    ticket = queued(ada := run.client())
    page = opened(visitors, ticket)
    button(page, "Close").click()
    expect(page.get_by_role("dialog")).to_contain_text("has not been answered")
    check_access(page)
    ada.ask("And another thing", ticket)
    read(page.locator(".from-customer").nth(1))
    button(page, "Dismiss and close").click()
    expect(page.get_by_role("alert")).to_contain_text("The customer has just written")
