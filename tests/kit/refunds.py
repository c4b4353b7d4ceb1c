"""Refunds on the screen: a payment service that a test steers, and a ticket on which the crew proposes some."""

from local_cloud.model.prompt import tool_use
from tests.kit.browser import (
    new_name,
    read,
    region,
)
from tests.kit.crew import resolution, script, verdict

WORDS = "That's done: you have been refunded."
JACKET = "Refund $149.00 for the jacket"
SOCKS = "Refund $18.00 for the socks"
WAITING = "Our team has yet to approve or confirm a request of yours."


class Payments:
    def __init__(self, folder):
        self.folder = folder

    def set(self, **files):
        for name, text in files.items():
            (self.folder / "next").write_text(text)
            (self.folder / "next").replace(self.folder / name)

    @property
    def paid(self):
        return (self.folder / "ledger").read_text().split()


def propose(run, prices, words=WORDS, review=None, **fields):
    calls = [[tool_use("refund", item=item, price=price)] for item, price in prices.items()]
    fields = {"actions": [f"p{number + 1}" for number in range(len(calls))]} | fields
    script(run, resolver=[*calls, resolution(words, **fields)], reviewer=[review or verdict("approve")])


class Case:
    """A new customer's ticket, on which the crew proposes these refunds."""

    def __init__(self, run, visitors, prices, **draft):
        self._visitors, self.name = visitors, new_name()
        self.client = run.client(self.name)
        propose(run, prices, **draft)
        self.id = self.client.ask("Please refund my order")["id"]

    def write(self, text):
        self.client.ask(text, self.id)

    def customer(self, **options):
        return self._open(self.name, **options)

    def staff(self, name=None, **options):
        return self._open(name, staff=True, **options)

    def _open(self, name, **options):
        page = self._visitors.signed_in(name, f"#/tickets/{self.id}", **options)
        read(page.locator(".notice, .from-crew").last)
        return page


def receipts(page):
    return page.get_by_role("list", name="Receipts").locator("p")


def badges(page, name):
    return region(page, name).locator(".actions .badge")


def history(page):
    return region(page, "History").locator("li span")
