"""What Chromium is sent of a long ticket when staff open it, before compression."""

from playwright.sync_api import expect

from benchmarks.turns.figure import Figure
from benchmarks.waits.desk import desk, repeat, someone
from support_crew import ids
from tests.kit.browser import Visitors, chromium, replies


def measure() -> list[Figure]:
    figures, customer, ticket = [], someone(), ids.random_id()
    with desk() as (run, turn), chromium() as browser:
        for messages, more in ((100, 50), (1000, 450)):
            for _ in range(more):
                repeat(run, turn, customer, ticket)
            page, requests = Visitors(browser, run).anonymous(), []
            page.on("requestfinished", lambda request, requests=requests: requests.append(request))
            page.goto(f"{run.url}/?login_hint=staff#/tickets/{ticket}")
            expect(replies(page).last).to_be_in_viewport()
            page.wait_for_timeout(1000)
            sent = sum(each.sizes()["responseBodySize"] for each in requests.copy() if "/api/" in each.url) / 1000
            page.context.close()
            whole = len(run.client("staff").get(f"/api/tickets/{ticket}").content) / 1000
            figures.append(Figure(f"Opening a ticket of {messages:,} messages", "kB", sent, target=300))
            figures.append(Figure("The same, beside the whole ticket", "kB", sent, whole))
    return figures
