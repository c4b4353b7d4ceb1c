"""What the people of one wave share: the processes, a client that tries again with care, and all that they saw."""

import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Any, Literal, TypeVar

import httpx

from benchmarks.faults.back_office import SAID, BackOffice
from local_cloud.aws import WRITES, AwsCall
from local_cloud.processes import Process
from local_cloud.run import LocalRun
from support_crew.api.client import Client, Json

SLOW_WRITE_SECONDS = 2

Channel = Literal["chat", "guest chat", "verified mail", "unverified mail", "server", "server's guest", "Zendesk"]
GUESTS: tuple[Channel, ...] = ("guest chat", "unverified mail", "server's guest")
MAIL: tuple[Channel, ...] = ("verified mail", "unverified mail")
SERVER: tuple[Channel, ...] = ("server", "server's guest")
Due = Literal["an answer", "a person", "nothing"]
T = TypeVar("T")


@dataclass
class Said:
    customer: str
    """Who really wrote it, whoever they claim to be."""
    channel: Channel
    address: str | None
    """The one that they signed in with, or wrote from."""
    text: str

    @property
    def mark(self) -> str:
        return str(SAID.findall(self.text)[0])


@dataclass
class Posted(Said):
    """A message by mail or from the server."""

    due: Due
    """What may be a robot's is due a person, and what surely is, or is spam, nothing. No model may read either."""
    files: dict[str, bytes] = field(default_factory=dict)
    numbers: set[int] = field(default_factory=set)
    """Those that the server was told it has."""


@dataclass
class Sent(Said):
    """A message in the chat, and every event that came back on any connection."""

    ticket: str
    turn: str
    events: list[Json] = field(default_factory=list)
    gave_up: bool = False


@dataclass
class Page:
    """A ticket as somebody fetched it, or the part of it that a stream or a command's answer showed."""

    ticket: str
    staff: bool
    body: Json
    at: float = field(default_factory=time.time)
    reader: str | None = None
    """The customer who fetched it."""


@dataclass
class Command:
    """What a member of staff asked for, and the page that they had open."""

    staff: str
    act: str
    body: Json
    page: Json
    with_seen: bool
    accepted: bool = False


@dataclass
class Publication:
    """A change to the playbook that a lead was told had been made."""

    body: Json
    latest: int
    """The version that the answer showed."""
    at: datetime


class World:
    def __init__(self, run: LocalRun, office: BackOffice) -> None:
        self.run = run
        self.office = office
        self.bffs = [run.bff, run.add_bff()]
        self.patience = 3 * run.deployment.settings.timeouts.lease_seconds
        self.sent: list[Sent] = []
        self.posted: list[Posted] = []
        self.commented: list[Said] = []
        """What requesters wrote in Zendesk."""
        self.taken: dict[int, int] = {}
        """By Zendesk's ticket, how many comments it had once an agent had taken or answered it."""
        self.contacts: dict[str, str] = {}
        """By ticket, the address that a guest left."""
        self.bounced: set[tuple[str, int]] = set()
        """The ticket and number of each message whose mail did."""
        self.openers: dict[str, Callable[[str], object]] = {}
        """By name, how each customer who has a browser opens a ticket."""
        self.pages: list[Page] = []
        self.commands: list[Command] = []
        self.refusals: list[httpx.Response] = []
        self.publications: list[Publication] = []
        self.during_a_pause: list[Sent] = []
        """Messages that were sent, and finished with, between a lead's pause and their resuming."""
        self.confirmed: dict[str, float] = {}
        """By ticket, when its customer first pressed Confirm."""
        self.erased: dict[str, str] = {}
        """By ticket, its customer."""
        self.met = Counter[str]()
        self.worker_interrupted = False
        self._marks = count()
        self._stopped = {each: threading.Lock() for each in (run.agent, run.worker, run.mail_function, *self.bffs)}

    def marked(self, text: str) -> str:
        return f"{text} said-{next(self._marks):06}"

    def until(self, condition: Callable[[], T], every: float = 0.1) -> T:
        """Its value once that is true, or patience has run out."""
        deadline = time.monotonic() + 2 * self.patience
        while not (found := condition()) and time.monotonic() < deadline:
            time.sleep(every)
        return found

    def kill(self, process: Process) -> None:
        with self._stopped[process]:
            self.met[f"SIGKILL of the {process.name}"] += 1
            self.worker_interrupted |= process is self.run.worker
            process.restart()

    def kill_mail_function(self) -> None:
        """The queue waits meanwhile, or the slow start here would use up each mail's deliveries."""
        waiting = self.run.mail.faults.add("stall", times=None)
        self.kill(self.run.mail_function)
        waiting.times = 0
        waiting.released.set()

    @contextmanager
    def frozen_worker(self) -> Iterator[None]:
        with self._stopped[self.run.worker]:
            self.met["worker frozen past its lease"] += 1
            self.worker_interrupted = True
            os.kill(self.run.worker.pid, signal.SIGSTOP)
            try:
                yield
            finally:
                os.kill(self.run.worker.pid, signal.SIGCONT)

    def wait_for(self, process: Process) -> None:
        """AWS would start another at once. Here there is one of each, so whoever needs it waits until it is back."""
        with self._stopped[process]:
            pass

    def tries(self, token: str, first: int) -> Iterator[Client]:
        """A client of each BFF in turn, until patience runs out."""
        deadline = time.monotonic() + self.patience
        for attempt in count():
            yield Client(self.bffs[(first + attempt) % 2].url, token)
            if time.monotonic() > deadline:
                return
            time.sleep(min(0.1 * attempt, 1))

    def request(self, token: str, path: str, body: object = None, first: int = 0) -> Json | None:
        """A POST if it has a body. None means that it was refused."""
        for client in self.tries(token, first):
            with suppress(httpx.TransportError):
                response = client.get(path) if body is None else client.post(path, body)
                if response.is_success:
                    return response.json()
                if not response.is_server_error:
                    self.refusals.append(response)
                    return None
        return None

    def read(self, token: str, ticket: str, *, customer: str | None = None, first: int = 0) -> Json | None:
        """As staff, unless a customer is named."""
        if page := self.request(token, f"/api/tickets/{ticket}", first=first):
            self.pages.append(Page(ticket, customer is None, page, reader=customer))
        return page

    def slow_write(self, ticket: str, caller: str) -> threading.Event:
        """Delays the ticket's next write by that process, so that others act between it and the read it rests on."""

        def is_next(call: AwsCall) -> bool:
            return call.operation in WRITES and call.caller == caller and ticket in str(call.parameters)

        return self.run.aws.faults.add("stall", when=is_next, seconds=SLOW_WRITE_SECONDS).reached


def together(do: Callable[[Any], object], each: Any, at_once: int | None = None) -> None:
    with ThreadPoolExecutor(at_once or len(each)) as pool:
        list(pool.map(do, each))


def race(*moves: Callable[[], object]) -> None:
    together(lambda move: move(), moves)
