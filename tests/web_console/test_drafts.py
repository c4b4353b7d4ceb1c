"""Drafts mode on the screen, and the report that a lead judges it by."""

import csv
import json

import pytest
from playwright.sync_api import expect

from local_cloud.run import LocalRun
from support_crew.project import Project
from tests.kit.browser import (
    PHONE,
    SHIPPING,
    answering,
    button,
    check_access,
    editor,
    freeze,
    new_name,
    press_twice,
    read,
    region,
    replies,
    transcript,
)
from tests.kit.crew import decide, staff_view

pytestmark = pytest.mark.browser

RETURNS = "What is your return policy?"


@pytest.fixture(scope="module")
def shared_run(example):
    with LocalRun(Project.load(example, ['rollout.mode="drafts"'])) as run:
        yield run


def opened(visitors, ticket, **options):
    page = visitors.staff(f"#/tickets/{ticket['id']}", **options)
    read(page.locator(".notice").last)
    return page


def test_a_draft_is_sent_edited_or_discarded_and_its_sources_go_with_it(run, visitors):
    ada, run.model.responder = run.client(), answering("See our times.")
    ticket = ada.ask(SHIPPING)
    page = opened(visitors, ticket)
    button(page, "Send draft").click()
    expect(replies(page)).to_contain_text("See our times.")
    expect(button(replies(page), "Turn 1")).to_be_visible()

    ada.ask(SHIPPING, ticket["id"])
    button(page, "Edit draft").click()
    editor(page).fill("About")
    page.keyboard.press("Enter")
    page.keyboard.type("[a week](https://shop.example/times)")
    button(page, "Preview the edit").click()
    link = region(page, "Handoff").get_by_role("link", name="a week")
    assert "https://shop.example/times" in link.evaluate("(a) => getComputedStyle(a, '::after').content")
    check_access(page)
    button(page, "Send draft").click()
    expect(page.locator(".from-staff .sources")).to_contain_text("Shipping")
    assert ada.ticket(ticket["id"])["messages"][-1]["text"] == "About\n[a week](https://shop.example/times)"

    ada.ask(RETURNS, ticket["id"])
    button(page, "Discard").click()
    expect(region(page, "Handoff").get_by_role("heading", level=2)).to_have_text("Draft discarded")
    assert ada.ticket(ticket["id"])["messages"][-1]["role"] == "notice"

    ada.ask(RETURNS, ticket["id"])
    ada.post(f"/api/tickets/{ticket['id']}/close")
    expect(region(page, "History")).to_contain_text("dropped, as the customer closed the ticket")


def test_an_action_above_the_crews_limit_stands_out_from_one_that_only_drafts_mode_holds(run, visitors):
    ada = run.client()
    for request, above in (("socks from order FH-1001", 0), ("rain jacket from order FH-1002", 1)):
        card = region(opened(visitors, ada.ask(f"Please refund the {request}")), "Handoff")
        expect(card).to_contain_text("Not run")
        expect(card.get_by_text("is above the crew's own limit of 50")).to_have_count(above)
        expect(card.get_by_text("counts with any earlier ones")).to_have_count(1 - above)


def test_a_later_draft_is_not_sent_unseen_and_takes_no_words_from_an_edit(run, visitors):
    ada, run.model.responder = run.client(), answering("First.")
    ticket = ada.ask(SHIPPING)
    page = opened(visitors, ticket)
    with freeze(page):
        run.model.responder = answering("Second.")
        ada.ask(RETURNS, ticket["id"])
        button(page, "Send draft").click()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(region(page, "Handoff")).to_contain_text(RETURNS)
    expect(region(page, "Turn 2")).to_contain_text("Draft only")

    button(page, "Edit draft").click()
    page.keyboard.type(" Mine")
    run.model.responder = answering("Third.")
    ada.ask(SHIPPING, ticket["id"])
    expect(region(page, "Handoff")).to_contain_text("Third.")
    page.keyboard.type(" still.")
    button(page, "Edit draft").click()
    button(page, "Send draft").click()
    expect(replies(page).locator(".markdown")).to_have_text(["Third."])
    button(page, "Move it to my reply").click()
    expect(page.get_by_role("textbox")).to_have_value("Second. Mine still.")


def test_an_edit_that_is_moved_to_the_reply_leaves_the_later_question_with_its_draft(run, visitors):
    ada, run.model.responder = run.client(), answering("First.")
    ticket = ada.ask(SHIPPING)
    page = opened(visitors, ticket)
    button(page, "Edit draft").click()
    page.keyboard.type(" Mine.")
    run.model.responder = answering("Second.")
    ada.ask(RETURNS, ticket["id"])
    read(transcript(page).get_by_text(RETURNS))
    button(page, "Move it to my reply").click()
    expect(region(page, "Chat")).to_contain_text("will still wait for an answer")
    button(page, "Send").click()
    expect(page.locator(".from-staff time")).to_be_visible()
    view = staff_view(run, ticket)
    assert (view["needs"], view["handoff"]["draft"]["text"]) == ("decision", "Second.")


def test_a_fraud_report_stays_in_view_and_in_the_queue_when_the_draft_after_it_is_sent(run, visitors):
    ada = run.client()
    ticket = ada.ask("Someone stole my card")
    ada.ask(SHIPPING, ticket["id"])
    page = opened(visitors, ticket)
    read(transcript(page).get_by_text(SHIPPING))
    check_access(page)
    button(page, "Send draft").click()
    expect(replies(page)).to_have_count(1)
    expect(page.get_by_role("group", name="Still to answer")).to_contain_text("Someone stole my card")
    assert staff_view(run, ticket)["needs"] == "reply"


def test_a_second_click_on_discard_does_not_reach_the_next_draft(run, visitors):
    ada = run.client()
    ticket = ada.ask("Please refund the socks from order FH-1001")
    run.model.responder = answering("Next.")
    ada.ask(SHIPPING, ticket["id"])
    page = visitors.staff(f"#/tickets/{ticket['id']}", viewport=PHONE, has_touch=True)
    read(transcript(page).get_by_text(SHIPPING))
    button(page, "An action waits for approval").click()
    expect(region(page, "Handoff")).to_contain_text("comes up after this one")
    expect(region(page, "Handoff").get_by_text(SHIPPING)).to_have_count(1)  # As written since, and not as its subject.
    # Wherever the next draft's buttons land, they are not to be pressed in the moment that they come.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (!document.querySelector(".handoff .preview")?.textContent.includes("Next.")) return;
        observer.disconnect();
        setTimeout(() => document.querySelectorAll(".decide .button")[2].click(), 500);
    }).observe(document.body, {childList: true, subtree: true})""")
    press_twice(button(page, "Discard"))
    region(page, "Handoff").get_by_text("Next.").evaluate("(words) => words.scrollIntoView()")
    button(page, "Send draft").click()
    expect(region(page, "History")).to_contain_text("approved the draft")
    assert ada.ticket(ticket["id"])["messages"][-1]["text"] == "Next."


def test_the_report_shows_the_apis_figures_for_any_period_and_exports_its_tickets(run, visitors):
    ada, staff = run.client(name := new_name()), run.client("staff")
    ticket = ada.ask(SHIPPING)
    decide(staff, staff_view(run, ticket))
    reply = ada.ticket(ticket["id"])["messages"][-1]
    ada.post(f"/api/tickets/{ticket['id']}/feedback", {"message": reply["number"], "rating": "down"})
    report = staff.get("/api/staff/report").json()

    page = visitors.staff("#/report")
    expect(page.locator(".headlines dd").first).to_have_text(str(report["tickets"]))
    expect(page.get_by_text(report["stand_in"])).to_be_visible()
    fates = [str(row[fate]) for row in report["drafts"] for fate in ("unchanged", "edited", "discarded")]
    expect(region(page, "Drafts").locator("td:not(:last-child)")).to_have_text(fates)
    expect(region(page, "Articles behind replies rated down")).to_contain_text(reply["citations"][0]["title"])
    page.get_by_text("Show as a table").click()
    expect(region(page, "How tickets ended").locator("tbody tr")).to_have_count(30)
    check_access(page)

    for label, parse in (("CSV", csv.DictReader), ("JSON Lines", lambda lines: map(json.loads, lines))):
        with page.expect_download() as saving:
            button(page, f"Export tickets as {label}").click()
        rows = list(parse(saving.value.path().read_text(encoding="utf-8-sig").splitlines()))
        assert len(rows) == report["tickets"] and ticket["id"] in str(rows)

    page.get_by_label("First day").fill("2001-01-01")
    button(page, "Show").click()
    expect(page.get_by_role("alert")).to_contain_text("more than the limit of 731 days")
    page.get_by_label("Last day").fill("2001-12-31")
    button(page, "Show").click()
    page.reload()
    expect(page.get_by_text("No ticket was opened in this period")).to_be_visible()

    page.goto(f"{run.url}/#/recent?rated=down")
    expect(page.locator("tbody tr")).to_contain_text([name])
