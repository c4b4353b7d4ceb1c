"""A team that works in Zendesk. Every handoff goes there, so these scenes have waves of their own."""

from collections.abc import Callable

from benchmarks.faults.customer import Customer
from benchmarks.faults.helpdesk import RemoteTicket
from benchmarks.faults.scenes.deck import scene
from benchmarks.faults.world import race

QUESTION = "When will it arrive?"


def _transferred(customer: Customer) -> RemoteTicket:
    customer.say(customer.dice.choice(["I want a person", "Expect a veto"]))
    return RemoteTicket.transferred(customer.world, customer.name, customer.ticket())


def _a_move(customer: Customer, theirs: RemoteTicket) -> Callable[[], None]:
    return customer.dice.choice([theirs.take, theirs.reply, theirs.reply, theirs.merge, theirs.delete])


@scene(turns=2, weight=3, desks=("Zendesk",))
def agent_answers_and_solves_a_chat(customer: Customer) -> None:
    theirs = _transferred(customer)
    theirs.note()
    theirs.reply(solve=True)
    customer.world.until(lambda: customer.sam.read(customer.ticket())["status"] == "closed", every=2)
    customer.say(QUESTION)


@scene(turns=2, weight=3, desks=("Zendesk",))
def guest_writes_as_the_agent_solves(customer: Customer) -> None:
    guest = customer.as_guest()
    theirs = _transferred(guest)
    guest.leave_address()
    race(lambda: guest.say("And who brings it?"), lambda: theirs.reply(solve=True))


@scene(turns=1, weight=2, desks=("Zendesk",))
def staff_claim_as_the_agent_answers(customer: Customer) -> None:
    theirs = _transferred(customer)
    race(lambda: customer.sam.act(customer.sam.read(customer.ticket()), "claim"), theirs.note)
    customer.say("Is anybody there?")


@scene(turns=2, weight=2, desks=("Zendesk",))
def transferred_tickets_are_merged(customer: Customer) -> None:
    for each in (customer, customer.as_guest()):
        _transferred(each).merge()


@scene(turns=1, weight=1, desks=("Zendesk",))
def transferred_ticket_is_deleted(customer: Customer) -> None:
    _transferred(customer).delete()


@scene(turns=2, weight=1, desks=("Zendesk",))
def customer_writes_to_a_deleted_ticket(customer: Customer) -> None:
    _transferred(customer).delete()
    customer.say("Is anybody there?")


@scene(turns=2, weight=4, desks=("Zendesk",))
def crew_answers_in_zendesk(customer: Customer) -> None:
    theirs = RemoteTicket.begun(customer.world, customer.name, QUESTION)
    theirs.wait_for_the_crew()
    answered = theirs.ticket.comments[-1]["public"]
    theirs.write(customer.dice.choice(["And who brings it?", "Expect a veto"]))
    if answered:  # After a handoff, the crew leaves it to the agents.
        theirs.wait_for_the_crew()


@scene(turns=1, weight=2, desks=("Zendesk",))
def refund_is_asked_for_in_zendesk(customer: Customer) -> None:
    theirs = RemoteTicket.begun(customer.world, customer.name, "Refund the hat")
    theirs.wait_for_the_crew()
    race(theirs.take, lambda: customer.sam.work(theirs.ours, approve=True))


@scene(turns=1, weight=3, desks=("Zendesk",))
def agent_is_quicker_than_the_turn(customer: Customer) -> None:
    world = customer.world
    held = world.run.model.faults.add("stall", when=lambda call: f"{customer.name}'s" in call.prompt.message, seconds=1)
    theirs = RemoteTicket.begun(world, customer.name, f"When will {customer.name}'s arrive?")
    if world.until(held.reached.is_set):
        world.met["agent acts in mid-turn"] += 1
    _a_move(customer, theirs)()
    held.released.set()


@scene(turns=1, weight=3, desks=("Zendesk",))
def agent_is_quicker_than_the_reply(customer: Customer) -> None:
    world, theirs = customer.world, RemoteTicket.begun(customer.world, customer.name, QUESTION)
    path = f"/api/v2/tickets/{theirs.ticket.id}"
    held = world.run.zendesk.faults.add("stall", when=lambda call: (call.method, call.path) == ("PUT", path))
    if world.until(lambda: held.reached.is_set() or len(theirs.ticket.comments) > 1) and held.reached.is_set():
        world.met["agent acts as our comment is on its way"] += 1
    customer.dice.choice([theirs.take, theirs.reply])()
    held.released.set()


@scene(turns=2, weight=1, desks=("Zendesk",))
def note_whose_answer_is_lost(customer: Customer) -> None:
    world, theirs = customer.world, _transferred(customer)
    path = f"/api/v2/tickets/{theirs.ticket.id}"
    world.run.zendesk.faults.add("lost_answer", when=lambda call: (call.method, call.path) == ("PUT", path))
    customer.say("Is anybody there?")


@scene(turns=2, weight=0, desks=("Zendesk",))
def worker_killed_as_it_writes_to_zendesk(customer: Customer) -> None:
    world, theirs = customer.world, _transferred(customer)
    path = f"/api/v2/tickets/{theirs.ticket.id}"
    held = world.run.zendesk.faults.add("stall", when=lambda call: (call.method, call.path) == ("PUT", path))
    customer.say("Is anybody there?")
    world.until(lambda: held.reached.is_set() or "anybody" in theirs.ticket.text)
    world.kill(world.run.worker)
    held.released.set()
    theirs.reply()
