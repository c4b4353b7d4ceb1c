// Sends to one open ticket, in order, and without ever losing a message.

import { Problem } from "./api.js";
import { onKept, warnOnLeaving } from "./kept.js";
import { pageLanguage } from "./language.js";
import { begun } from "./route.js";
import { Unsent } from "./unsent.js";
import { say } from "./words.js";

/** A message that another tab has been sending for this long was probably left behind by it. */
const OTHER_TAB_MS = 15_000;

/** The API needs words, so a message that has only files is sent as their names. */
export const namesOf = (files) => files.map(({ name }) => name).join(", ");

const newTurn = ({ id, text, files = [], person }) => ({
  turn: id,
  message: text || namesOf(files),
  language: pageLanguage,
  ...(files.length > 0 && { attachments: files.map(({ id, name }) => ({ id, name })) }),
  ...(person && { person }),
});

export class Sending {
  /** Whether a new ticket's first message is to go straight to a person. */
  forPerson = false;
  /** A message that was taken back as unsent, and then turned out to have arrived. */
  arrivedLate = null;

  #conversation;
  #api;
  #life;
  #changed;
  #unsent;
  #begun;
  /** A running turn that the server has already refused a message for. */
  #inTheWay;
  /** When this tab last began to send. An outbox of any other time is another tab's. */
  #sentAt;

  /** `life` aborts when the conversation leaves the page. */
  constructor(conversation, { api, user }, life, changed) {
    this.#conversation = conversation;
    this.#api = api;
    this.#life = life;
    this.#changed = changed;
    this.#unsent = new Unsent(user, conversation.id);
    this.#begun = begun(user, conversation.id);
  }

  get outbox() {
    return this.#unsent.outbox;
  }

  get queued() {
    return this.#unsent.queued;
  }

  get hasMoreToSend() {
    return this.queued.length > 0 && !this.outbox?.error;
  }

  get awaitsConfirmation() {
    return Boolean(this.outbox || this.queued.length || this.#unsent.withdrawn);
  }

  /** Whether a new ticket's first message may have reached the server. */
  get mayHaveBegun() {
    return this.awaitsConfirmation || this.#begun.read();
  }

  open() {
    const onChange = () => {
      // Only a page can send what is queued, and its writer has been told that it will go.
      warnOnLeaving(this, this.hasMoreToSend);
      if (this.#conversation.isNew && this.outbox) this.#begun.write(true);
      this.#changed();
    };
    onKept(onChange, this.#life);
    this.#life.addEventListener("abort", () => warnOnLeaving(this, false));
    this.#unsent.abandon();
    onChange();
  }

  addressPerson(forPerson) {
    this.forPerson = forPerson;
    this.#changed();
  }

  /**
   * A customer's message waits for those before it, and for the answer that the crew is writing. Staff's reply
   * `answers` the messages up to that number, if not all that they have seen.
   */
  send(text, role, files = [], answers = undefined) {
    const message = { id: this.#unsent.idFor(text, role, files), text, role, files };
    this.arrivedLate = null;
    if (role !== "customer") return this.#deliver({ ...message, answers, seen: this.#conversation.seen });
    this.#unsent.set({
      queued: [...this.queued, { ...message, person: this.#conversation.isNew && this.forPerson, at: Date.now() }],
    });
    this.sendNext();
  }

  /** A reply answers what was on the screen when it was written, until its writer has been told that there is more. */
  retry() {
    const { id, text, files, role, person, answers, seen, refused } = this.outbox;
    this.arrivedLate = null;
    this.#deliver({ id, text, files, role, person, answers, seen: refused ? this.#conversation.seen : seen });
  }

  /** Returns the failed message, for the composer. */
  takeBack() {
    this.forPerson = Boolean(this.outbox.person);
    return this.#unsent.withdraw();
  }

  /** Returns the queued message, for the composer. */
  unqueue(message) {
    this.#unsent.set({ queued: this.queued.filter(({ id }) => id !== message.id) });
    return message;
  }

  abandonIfLeft() {
    if (this.outbox?.at !== this.#sentAt && Date.now() - this.outbox?.at > OTHER_TAB_MS) this.#unsent.abandon();
  }

  /** The server has this message, so it is no longer among the unsent. */
  arrived(message) {
    const sentAs = message.role === "customer" ? message.turn : message.reply_id;
    if (!sentAs) return;
    if (sentAs === this.outbox?.id) this.#unsent.set({ outbox: null });
    if (this.queued.some(({ id }) => id === sentAs)) this.unqueue({ id: sentAs });
    if (sentAs === this.#unsent.withdrawn?.id) {
      this.arrivedLate = this.#unsent.withdrawn;
      this.#unsent.set({ withdrawn: null });
    }
  }

  /** A read that began with `outbox` has brought the ticket. */
  checked(outbox) {
    this.#unsent.checked(outbox);
  }

  /** A read that began with `outbox` has found that the new ticket does not exist. */
  notFound(outbox) {
    this.#unsent.checked(outbox);
    if (!outbox && !this.awaitsConfirmation) this.#begun.write(null);
  }

  sendNext() {
    const [next, ...queued] = this.queued;
    const running = this.#conversation.ticket?.running_turn;
    const busy = this.outbox || this.#conversation.awaitedTurn || (running && running === this.#inTheWay);
    if (!next || busy || this.#life.aborted) return;
    this.#deliver(next, { queued });
  }

  async #deliver(unsent, rest) {
    const message = { ...unsent, first: this.#conversation.isNew, at: (this.#sentAt = Date.now()) };
    const { id, text, role, answers, seen } = message;
    this.#unsent.set({ outbox: message, ...rest });
    try {
      if (this.#unsent.withdrawn) await this.#requireNoLateArrival();
      if (role === "customer") return await this.#conversation.follow(id, newTurn(message));
      await this.#api.post(`/staff${this.#conversation.path}/replies?seen=${seen}`, { id, text, answers });
      await this.#conversation.refresh();
      if (this.outbox?.id === id) this.#unsent.set({ outbox: null });
    } catch (error) {
      await this.#failed(message, error);
    }
  }

  /** The words may be a second try at a message that did arrive, so their writer must see that first. */
  async #requireNoLateArrival() {
    await this.#conversation.refresh();
    if (this.arrivedLate) throw new Problem(409, say("earlier_arrived"));
  }

  async #failed(message, error) {
    const refused = error.status === 409;
    const mayWait = refused && message.role === "customer" && !this.arrivedLate;
    if (mayWait) await this.#conversation.refresh();
    if (this.#life.aborted || this.outbox?.id !== message.id) return;
    if (mayWait && this.#conversation.ticket?.running_turn) {
      this.#inTheWay = this.#conversation.ticket.running_turn;
      return this.#unsent.set({ queued: [message, ...this.queued], outbox: null });
    }
    const doubtful = error.status === 0 || error.status >= 500;
    this.#unsent.set({
      outbox: { ...message, error: error.message, unreachable: error.unreachable, refused, doubtful },
    });
    this.#conversation.refresh();
  }
}
