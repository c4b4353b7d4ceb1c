// One open ticket: loads it, polls it, follows its running turn, and sends to it without ever losing a message.

import { Problem, unreachable } from "./api.js";
import { onKept, warnOnLeaving } from "./kept.js";
import { pageLanguage } from "./language.js";
import { markRead } from "./last-read.js";
import { poll } from "./poll.js";
import { Reading } from "./reading.js";
import { begun } from "./route.js";
import { inSight } from "./sight.js";
import { mergeTurn, withResults } from "./turns.js";
import { useEffect, useMemo, useRedraw, useSession } from "./ui/preact.js";
import { Unsent } from "./unsent.js";
import { say } from "./words.js";

const POLL_MS = { lively: 2_500, mailed: 7_000, quiet: 15_000, idle: 60_000 };
const MINUTE_MS = 60_000;
/** A message that another tab has been sending for this long was probably left behind by it. */
const OTHER_TAB_MS = 15_000;
const STATUS_AFTER = { close: "closed", handoff: "with_human" };
const RECONNECT_MS = { first: 500, most: 8_000 };
const MESSAGES_AT_ONCE = 30;

/** The API needs words, so a message that has only files is sent as their names. */
export const namesOf = (files) => files.map(({ name }) => name).join(", ");

/** Give the component a `key` of the ticket's id. `onCreated` marks a ticket whose first message is yet to be sent. */
export function useConversation(id, onCreated) {
  const session = useSession();
  const redraw = useRedraw();
  const conversation = useMemo(() => new Conversation(session, id, onCreated, redraw), []);
  useEffect(() => conversation.open(), []);
  return conversation;
}

const newTurn = ({ id, text, files = [], person }) => ({
  turn: id,
  message: text || namesOf(files),
  language: pageLanguage,
  ...(files.length > 0 && { attachments: files.map(({ id, name }) => ({ id, name })) }),
  ...(person && { person }),
});

class Conversation {
  /** The ticket without its messages, turns and history. Null until it is loaded, or created. */
  ticket = null;
  messages = new Map();
  turns = new Map();
  /** For staff, the ticket's events by number. */
  history = new Map();
  /** For staff, its private notes by id. */
  notes = new Map();
  /** The running turn's latest stage, by turn id. */
  stages = new Map();
  /** Whether a new ticket's first message is to go straight to a person. */
  forPerson = false;
  /** A message that was taken back as unsent, and then turned out to have arrived. */
  arrivedLate = null;
  /** Why the latest read failed. */
  error = null;

  #session;
  #path;
  #onCreated;
  #changed;
  #unsent;
  #begun;
  /** A running turn that the server has already refused a message for. */
  #inTheWay;
  /** When this tab last began to send. An outbox of any other time is another tab's. */
  #sentAt;
  #life = new AbortController();
  #reads = Promise.resolve();
  #after = 0;
  #first = 1;
  #lastEvent;
  #followed = new Set();
  #warmed = false;
  #activeAt = Date.now();
  #restartPoll;

  constructor(session, id, onCreated, changed) {
    this.id = id;
    this.#session = session;
    this.#path = `/tickets/${encodeURIComponent(id)}`;
    this.#onCreated = onCreated;
    this.#changed = changed;
    this.reading = new Reading(() => {
      markRead(session.user, id, this.reading.shown);
      changed();
    });
    this.#unsent = new Unsent(session.user, id);
    this.#begun = begun(session.user, id);
  }

  get outbox() {
    return this.#unsent.outbox;
  }

  get queued() {
    return this.#unsent.queued;
  }

  get isNew() {
    return Boolean(this.#onCreated);
  }

  get transcript() {
    return [...this.messages.values()].sort((a, b) => a.number - b.number);
  }

  get hasEarlier() {
    return this.#first > 1;
  }

  /** The messages that have come in but have not been on the screen. */
  get unread() {
    return this.transcript.filter(({ number }) => number > this.reading.shown);
  }

  /** The turn that the crew is working on, if it has not answered yet. On a queued ticket it answers nothing. */
  get awaitedTurn() {
    const turn = this.ticket?.running_turn;
    const answered = [...this.messages.values()].some(
      (message) => message.turn === turn && message.role !== "customer",
    );
    return turn && !answered && this.ticket.status === "open" ? turn : null;
  }

  open() {
    const onChange = () => {
      // Only a page can send what is queued, and its writer has been told that it will go.
      warnOnLeaving(this, !this.#life.signal.aborted && this.queued.length > 0 && !this.outbox?.error);
      if (this.isNew && this.outbox) this.#begun.write(true);
      this.#changed();
    };
    onKept(onChange, this.#life.signal);
    this.#unsent.abandon();
    onChange();
    const check = () => this.#wantsRead && this.refresh();
    this.#restartPoll = poll(check, () => this.#pollDelay(), this.#life.signal);
    check();
    return () => {
      this.#life.abort();
      warnOnLeaving(this, false);
    };
  }

  /** Reads go one at a time, so that a slow one cannot undo a later one. */
  refresh() {
    return (this.#reads = this.#reads.then(() => this.#read()));
  }

  async readEarlier() {
    const before = this.#first;
    this.#takeIn(await this.#session.api.get(`${this.#path}?before=${before}&last=${MESSAGES_AT_ONCE}`), this.ticket);
    this.#first = Math.min(this.#first, before - MESSAGES_AT_ONCE);
    this.#changed();
  }

  warm() {
    if (this.#warmed || this.#session.user.guest || this.ticket?.status === "with_human") return;
    this.#warmed = true;
    this.#session.api.post(`${this.#path}/warm`).catch(() => {}); // The turn then starts cold, which is only slower.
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
    if (role !== "customer") return this.#deliver({ ...message, answers, seen: this.#seen });
    this.#unsent.set({
      queued: [...this.queued, { ...message, person: this.isNew && this.forPerson, at: Date.now() }],
    });
    this.#sendNext();
  }

  /** A reply answers what was on the screen when it was written, until its writer has been told that there is more. */
  retry() {
    const { id, text, files, role, person, answers, seen, refused } = this.outbox;
    this.arrivedLate = null;
    this.#deliver({ id, text, files, role, person, answers, seen: refused ? this.#seen : seen });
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

  /** As the customer. It has not failed if only its answer was lost. */
  async act(action) {
    const post = this.#session.api.post(`${this.#path}/${action}`);
    await post
      .finally(() => this.refresh())
      .catch((error) => {
        if (this.ticket.status !== STATUS_AFTER[action]) throw error;
      });
  }

  /** As a guest. An `email` of null removes theirs. */
  async leaveAddress(email) {
    const { contact } = await this.#session.api.post(`${this.#path}/contact`, { email });
    await this.refresh();
    this.ticket = { ...this.ticket, contact };
    this.#changed();
  }

  /** Resolves to `{download, image}`. */
  links(number, file) {
    return this.#session.api.get(`${this.#path}/messages/${number}/attachments/${file.id}`);
  }

  /** As staff. */
  command(name, body, query = {}) {
    const seen = ["approval", "close", "hand-back", "merge"].includes(name) && { seen: this.#seen };
    const path = `/staff${this.#path}/${name}?${new URLSearchParams({ ...seen, ...query })}`;
    return this.#session.api.post(path.replace(/\?$/, ""), body).finally(() => this.refresh());
  }

  /** A `rating` of null removes it. */
  async rate(number, rating) {
    await this.#session.api.post(`${this.#path}/feedback`, { message: number, rating });
    this.messages.set(number, { ...this.messages.get(number), rating });
    this.#changed();
  }

  #sendNext() {
    const [next, ...queued] = this.queued;
    const running = this.ticket?.running_turn;
    const busy = this.outbox || this.awaitedTurn || (running && running === this.#inTheWay);
    if (!next || busy || this.#life.signal.aborted) return;
    this.#deliver(next, { queued });
  }

  async #deliver(unsent, rest) {
    const message = { ...unsent, first: this.isNew, at: (this.#sentAt = Date.now()) };
    const { id, text, role, answers, seen } = message;
    this.#unsent.set({ outbox: message, ...rest });
    try {
      if (this.#unsent.withdrawn) await this.#requireNoLateArrival();
      if (role === "customer") return await this.#follow(id, newTurn(message));
      await this.#session.api.post(`/staff${this.#path}/replies?seen=${seen}`, { id, text, answers });
      await this.refresh();
      if (this.outbox?.id === id) this.#unsent.set({ outbox: null });
    } catch (error) {
      await this.#failed(message, error);
    }
  }

  /** The words may be a second try at a message that did arrive, so their writer must see that first. */
  async #requireNoLateArrival() {
    await this.refresh();
    if (this.arrivedLate) throw new Problem(409, say("earlier_arrived"));
  }

  async #failed(message, error) {
    const refused = error.status === 409;
    const mayWait = refused && message.role === "customer" && !this.arrivedLate;
    if (mayWait) await this.refresh();
    if (this.#life.signal.aborted || this.outbox?.id !== message.id) return;
    if (mayWait && this.ticket?.running_turn) {
      this.#inTheWay = this.ticket.running_turn;
      return this.#unsent.set({ queued: [message, ...this.queued], outbox: null });
    }
    const doubtful = error.status === 0 || error.status >= 500;
    this.#unsent.set({
      outbox: { ...message, error: error.message, unreachable: error.unreachable, refused, doubtful },
    });
    this.refresh();
  }

  async #read() {
    if (this.outbox?.at !== this.#sentAt && Date.now() - this.outbox?.at > OTHER_TAB_MS) this.#unsent.abandon();
    const { outbox } = this;
    try {
      const part = new URLSearchParams({
        after: this.#after,
        ...(!this.ticket && { last: MESSAGES_AT_ONCE }),
        ...(this.#lastEvent && { events: this.#lastEvent }),
      });
      const { messages, turns, history, notes, ...ticket } = await this.#session.api.get(`${this.#path}?${part}`);
      if (this.#life.signal.aborted) return;
      if (ticket.updated_at !== this.ticket?.updated_at) this.#activeAt = Date.now();
      this.#takeIn({ messages, turns, history, notes }, ticket);
      if (!this.ticket) this.#first = messages[0]?.number ?? 1;
      this.#lastEvent = history?.at(-1)?.number ?? this.#lastEvent;
      this.#after = messages.at(-1)?.number ?? this.#after;
      this.reading.loaded(this.#after);
      this.ticket = ticket;
      this.error = null;
      this.#unsent.checked(outbox);
      this.#onCreated?.();
      this.#onCreated = null;
      if (ticket.running_turn && !this.#followed.has(ticket.running_turn)) {
        this.#follow(ticket.running_turn).catch(() => {}); // Polling goes on, and shows what is wrong.
      }
      this.#sendNext();
    } catch (error) {
      if (this.#life.signal.aborted) return;
      if (!this.isNew) this.error = error;
      else if (error.status === 404) {
        this.#unsent.checked(outbox);
        if (!outbox && !this.#awaitsConfirmation) this.#begun.write(null);
      }
    }
    this.#restartPoll();
    this.#changed();
  }

  #takeIn({ messages, turns = [], history = [], notes = [] }, { actions }) {
    // Earlier ones too, as a tab that was behind may have put one back among the unsent.
    for (const message of [...this.messages.values(), ...messages]) this.#add(message);
    for (const turn of turns) this.#merge(turn);
    for (const turn of this.turns.values()) this.turns.set(turn.id, withResults(turn, actions));
    for (const event of history) this.history.set(event.number, event);
    for (const note of notes) this.notes.set(note.id, note);
  }

  /** With a `body`, starts the turn, and rejects if it cannot be sure that the server has it. */
  async #follow(turn, body) {
    const { signal } = this.#life;
    let seen = 0;
    let pause = RECONNECT_MS.first;
    this.#followed.add(turn);
    while (!signal.aborted) {
      const starting = body && !seen;
      try {
        const path = starting ? `${this.#path}/turns` : `${this.#path}/turns/${turn}/events`;
        for await (const { id, event } of this.#session.api.events(path, { body: starting && body, seen, signal })) {
          if (id > seen) pause = RECONNECT_MS.first;
          seen = id;
          this.#apply(turn, event);
          if (event.type === "RUN_FINISHED") return;
        }
        throw unreachable();
      } catch (error) {
        if ((body && !seen) || !error.retryable) {
          this.#followed.delete(turn);
          throw error;
        }
      }
      await new Promise((resume) => setTimeout(resume, pause));
      pause = Math.min(2 * pause, RECONNECT_MS.most);
    }
  }

  #apply(turn, { type, name, value, stepName }) {
    if (type === "STEP_STARTED") this.stages.set(turn, stepName);
    if (name === "step") this.#merge({ id: turn, steps: [value] });
    if (name === "turn") this.#merge(value);
    if (name === "message") this.#add(value);
    if (type === "RUN_STARTED" || type === "RUN_FINISHED" || name === "message") this.refresh();
    this.#changed();
  }

  #add(message) {
    this.messages.set(message.number, message);
    const sentAs = message.role === "customer" ? message.turn : message.reply_id;
    if (!sentAs) return;
    if (sentAs === this.outbox?.id) this.#unsent.set({ outbox: null });
    if (this.queued.some(({ id }) => id === sentAs)) this.unqueue({ id: sentAs });
    if (sentAs === this.#unsent.withdrawn?.id) {
      this.arrivedLate = this.#unsent.withdrawn;
      this.#unsent.set({ withdrawn: null });
    }
  }

  #merge(turn) {
    this.turns.set(turn.id, mergeTurn(this.turns.get(turn.id), turn));
  }

  /** A stream can bring a message ahead of those before it, so only what a read has brought can count. */
  get #seen() {
    return Math.min(this.reading.seen, this.#after);
  }

  get #awaitsConfirmation() {
    return Boolean(this.outbox || this.queued.length || this.#unsent.withdrawn);
  }

  /** A read tells the server that a reply was seen and need not be mailed. Out of sight, only sending is worth that. */
  get #wantsRead() {
    if (this.#mayBeMailed && !inSight()) return this.queued.length > 0 && !this.outbox?.error;
    return !this.isNew || this.#awaitsConfirmation || this.#begun.read();
  }

  get #mayBeMailed() {
    return this.#session.config.email && !this.#session.user.staff;
  }

  /** Every poll is a Lambda call, so only someone who is likely to see news soon asks often. */
  #pollDelay() {
    const expectsNews =
      this.#session.user.staff || this.ticket?.status === "with_human" || this.#awaitsConfirmation || this.error;
    const stillFor = Date.now() - this.#activeAt;
    // Staff's reply is mailed unless the chat has fetched it within ten seconds.
    const patient = this.#mayBeMailed && this.ticket?.status === "with_human" ? POLL_MS.mailed : POLL_MS.quiet;
    if (expectsNews) return stillFor < 5 * MINUTE_MS ? POLL_MS.lively : patient;
    return stillFor < 5 * MINUTE_MS ? POLL_MS.quiet : POLL_MS.idle;
  }
}
