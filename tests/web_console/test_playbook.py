"""A lead teaches the crew with no terminal."""

import pytest
from playwright.sync_api import expect

from support_crew import ids
from tests.kit.browser import PHONE, button, check_access, region, replies, send
from tests.kit.crew import QUESTION, resolution, script
from tests.kit.playbook import GIFT_WRAP, PATH, WRAP_IT, publish

pytestmark = pytest.mark.browser

OUTAGE = "Card payments are failing at checkout. We expect a fix by noon."


def field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def a_gap(run):
    script(run, resolver=[resolution("", handoff="No article says.", handoff_reason="no_article")])
    ticket = run.client().ask(f"{WRAP_IT} It is for Ada.")["id"]
    run.model.responder = None
    body = {"id": ids.random_id(), "text": f"Hi Ada. {GIFT_WRAP['text']}"}
    run.client("staff").post(f"/api/staff/tickets/{ticket}/replies", body)
    return ticket


def test_a_long_notice_is_read_from_its_first_line_on_a_phone(lead, visitors):
    publish(lead, notice=" ".join([OUTAGE] * 7))
    notice = visitors.signed_in(viewport=PHONE).locator(".incident")
    box, words = notice.bounding_box(), notice.locator("span").bounding_box()
    assert words["height"] > box["height"]
    assert words["y"] >= box["y"]


def test_a_lead_announces_an_outage_teaches_the_top_gap_rehearses_publishes_and_takes_it_back(run, lead, visitors):
    a_gap(run)
    customer, page = visitors.signed_in(), visitors.signed_in("lead", "#/playbook")
    field(page, "Notice").fill(OUTAGE)
    button(page, "Announce now").click()
    expect(button(page, "End it now")).to_be_visible()
    send(customer, "My card payment is failing at checkout")
    expect(customer.locator(".incident")).to_have_text(OUTAGE)
    expect(replies(customer)).to_contain_text(OUTAGE)
    announced = lead.get(PATH).json()["version"]

    page.get_by_role("link", name="Report").click()
    gaps = region(page, "Questions that no article answered")
    gaps.locator("summary").first.click()
    gaps.get_by_role("link", name="Teach the crew").first.click()
    expect(field(page, "Answer")).to_have_value(f"Hi Ada. {GIFT_WRAP['text']}")
    expect(region(page, "Teach the crew")).to_contain_text("erasure does not reach the playbook")
    check_access(page)
    field(page, "Question").fill(GIFT_WRAP["question"])
    field(page, "Answer").fill(GIFT_WRAP["text"])
    button(page, "Add the answer").click()
    button(page, "Rehearse").click()
    expect(page.get_by_role("group", name="Before")).to_contain_text("To a person: No article")
    expect(page.get_by_role("group", name="Rehearsed")).to_contain_text(GIFT_WRAP["text"])
    check_access(page)
    assert lead.get(PATH).json()["answers"] == []

    button(page, "Publish").click()
    expect(region(page, "Unpublished changes")).to_be_hidden()
    send(customer, WRAP_IT)
    expect(replies(customer).last).to_contain_text(GIFT_WRAP["text"])

    page.get_by_text(f"Version {announced + 1} · Answers").click()
    expect(page.locator(".difference")).to_contain_text([GIFT_WRAP["text"]])
    button(page, f"Restore version {announced}").click()
    expect(region(page, "Answers")).to_contain_text("There are none yet.")
    button(page, "End it now").click()
    expect(button(page, "Announce now")).to_be_visible()
    run.forget()
    send(customer, WRAP_IT)
    expect(customer.locator(".incident")).to_be_hidden()
    expect(customer.locator(".progress")).to_be_hidden()
    expect(replies(customer).filter(has_text=GIFT_WRAP["text"])).to_have_count(1)


def test_unpublished_changes_outlive_a_reload_and_join_a_colleagues(run, lead, visitors):
    page = visitors.signed_in("lead", "#/playbook", viewport=PHONE)
    field(page, "New guidance").fill("Mine.")
    button(page, "Add guidance").click()
    page.get_by_label("Share of customers who are live").fill("0")
    page.reload()
    expect(region(page, "Who answers")).to_contain_text("Overrides crew.toml: 100%")
    publish(lead, guidance=["Theirs."])
    button(page, "Publish").click()
    expect(page.get_by_role("alert")).to_contain_text("A colleague has just published")
    check_access(page)
    button(page, "Publish").click()
    expect(region(page, "Unpublished changes")).to_be_hidden()
    assert [lead.get(PATH).json()[part] for part in ("guidance", "live_percent")] == [["Theirs.", "Mine."], 0]

    publish(lead, guidance=[])
    field(page, "What customers are told").fill("We are answering by hand today.")
    button(page, "Pause the crew").click()
    expect(button(page, "Resume")).to_be_visible()
    assert run.client().ask(QUESTION)["messages"][-1]["text"] == "We are answering by hand today."
    expect(visitors.signed_in("staff", "#/queue").get_by_text("The crew is paused")).to_be_visible()

    publish(lead, paused=False)
    button(page, "Update the words").click()
    expect(page.get_by_role("alert")).to_contain_text("A colleague has just published")
    assert not lead.get(PATH).json()["paused"]

    publish(lead, paused=True, pause_message="A colleague's words.")
    button(page, "Pause the crew").click()
    expect(button(page, "Resume")).to_be_visible()
    assert lead.get(PATH).json()["pause_message"] == "A colleague's words."


def test_a_reply_that_was_rated_down_leads_to_withdrawing_its_article(run, lead, visitors):
    ada = run.client()
    ticket = ada.ask(QUESTION)["id"]
    ada.post(f"/api/tickets/{ticket}/feedback", {"message": 2, "rating": "down"})
    page = visitors.signed_in("lead", f"#/tickets/{ticket}")
    replies(page).get_by_role("link", name="Teach the crew").click()
    button(page, "Withdraw that article").click()
    button(page, "Publish").click()
    expect(region(page, "Unpublished changes")).to_be_hidden()
    assert lead.get(PATH).json()["withdrawn"] == ["return-an-item"]


def test_staff_insert_an_answer_as_a_saved_reply_and_can_change_nothing(run, lead, visitors):
    publish(lead, answers=[GIFT_WRAP])
    page = visitors.staff(f"#/tickets/{run.client().ask(QUESTION)['id']}")
    field(page, "Reply to the customer").fill("Hello.")
    button(page, "Saved replies").click()
    check_access(page)
    button(page, GIFT_WRAP["question"]).click()
    expect(field(page, "Reply to the customer")).to_have_value(f"Hello.\n\n{GIFT_WRAP['text']}")
    expect(page.get_by_role("link", name="Teach the crew")).to_have_count(0)
    page.get_by_role("link", name="Playbook").click()
    expect(region(page, "Answers")).to_contain_text(GIFT_WRAP["question"])
    expect(page.locator(".playbook").locator("textarea, button:not(:text('Earlier versions'))")).to_have_count(0)
