// One open ticket: loads it, polls it, follows its running turn, and passes on what its reader does to it.

import { markRead } from "./last-read.js";
import { poll } from "./poll.js";
import { Reading } from "./reading.js";
import { Sending } from "./sending.js";
import { inSight } from "./sight.js";
import { turnEvents } from "./stream.js";
import { mergeTurn, withResults } from "./turns.js";
import { useEffect, useMemo, useRedraw, useSession } from "./ui/preact.js";

const POLL_MS = { lively: 2_500, mailed: 7_000, quiet: 15_000, idle: 60_000 };
const MINUTE_MS = 60_000;
const STATUS_AFTER = { close: "closed", handoff: "with_human" };
const MESSAGES_AT_ONCE = 30;

/** Give the component a `key` of the ticket's id. `onCreated` marks a ticket whose first message is yet to be sent. */
export function useConversation(id, onCreated) {
  const session = useSession();
  const redraw = useRedraw();
  const conversation = useMemo(() => new Conversation(session, id, onCreated, redraw), []);
  useEffect(() => conversation.open(), []);
  return conversation;
}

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
  /** Why the latest read failed. */
  error = null;

  #session;
  #onCreated;
  #changed;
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
    this.path = `/tickets/${encodeURIComponent(id)}`;
    this.#onCreated = onCreated;
    this.#changed = changed;
    this.reading = new Reading(() => {
      markRead(session.user, id, this.reading.shown);
      changed();
    });
    this.sending = new Sending(this, session, this.#life.signal, changed);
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

  /** A stream can bring a message ahead of those before it, so only what a read has brought can count. */
  get seen() {
    return Math.min(this.reading.seen, this.#after);
  }

  open() {
    this.sending.open();
    const check = () => this.#wantsRead && this.refresh();
    this.#restartPoll = poll(check, () => this.#pollDelay(), this.#life.signal);
    check();
    return () => this.#life.abort();
  }

  /** Reads go one at a time, so that a slow one cannot undo a later one. */
  refresh() {
    return (this.#reads = this.#reads.then(() => this.#read()));
  }

  async readEarlier() {
    const before = this.#first;
    this.#takeIn(await this.#session.api.get(`${this.path}?before=${before}&last=${MESSAGES_AT_ONCE}`), this.ticket);
    this.#first = Math.min(this.#first, before - MESSAGES_AT_ONCE);
    this.#changed();
  }

  warm() {
    if (this.#warmed || this.#session.user.guest || this.ticket?.status === "with_human") return;
    this.#warmed = true;
    this.#session.api.post(`${this.path}/warm`).catch(() => {}); // The turn then starts cold, which is only slower.
  }

  /** With a `body`, starts the turn, and rejects if it cannot be sure that the server has it. */
  async follow(turn, body) {
    this.#followed.add(turn);
    try {
      const events = turnEvents(this.#session.api, this.path, turn, body, this.#life.signal);
      for await (const event of events) this.#apply(turn, event);
    } catch (error) {
      this.#followed.delete(turn);
      throw error;
    }
  }

  /** As the customer. It has not failed if only its answer was lost. */
  async act(action) {
    const post = this.#session.api.post(`${this.path}/${action}`);
    await post
      .finally(() => this.refresh())
      .catch((error) => {
        if (this.ticket.status !== STATUS_AFTER[action]) throw error;
      });
  }

  /** As a guest. An `email` of null removes theirs. */
  async leaveAddress(email) {
    const { contact } = await this.#session.api.post(`${this.path}/contact`, { email });
    await this.refresh();
    this.ticket = { ...this.ticket, contact };
    this.#changed();
  }

  /** Resolves to `{download, image}`. */
  links(number, file) {
    return this.#session.api.get(`${this.path}/messages/${number}/attachments/${file.id}`);
  }

  /** As staff. */
  command(name, body, query = {}) {
    const seen = ["approval", "close", "hand-back", "merge"].includes(name) && { seen: this.seen };
    const path = `/staff${this.path}/${name}?${new URLSearchParams({ ...seen, ...query })}`;
    return this.#session.api.post(path.replace(/\?$/, ""), body).finally(() => this.refresh());
  }

  /** A `rating` of null removes it. */
  async rate(number, rating) {
    await this.#session.api.post(`${this.path}/feedback`, { message: number, rating });
    this.messages.set(number, { ...this.messages.get(number), rating });
    this.#changed();
  }

  async #read() {
    this.sending.abandonIfLeft();
    const { outbox } = this.sending;
    try {
      const part = new URLSearchParams({
        after: this.#after,
        ...(!this.ticket && { last: MESSAGES_AT_ONCE }),
        ...(this.#lastEvent && { events: this.#lastEvent }),
      });
      const { messages, turns, history, notes, ...ticket } = await this.#session.api.get(`${this.path}?${part}`);
      if (this.#life.signal.aborted) return;
      if (ticket.updated_at !== this.ticket?.updated_at) this.#activeAt = Date.now();
      this.#takeIn({ messages, turns, history, notes }, ticket);
      if (!this.ticket) this.#first = messages[0]?.number ?? 1;
      this.#lastEvent = history?.at(-1)?.number ?? this.#lastEvent;
      this.#after = messages.at(-1)?.number ?? this.#after;
      this.reading.loaded(this.#after);
      this.ticket = ticket;
      this.error = null;
      this.sending.checked(outbox);
      this.#onCreated?.();
      this.#onCreated = null;
      if (ticket.running_turn && !this.#followed.has(ticket.running_turn)) {
        this.follow(ticket.running_turn).catch(() => {}); // Polling goes on, and shows what is wrong.
      }
      this.sending.sendNext();
    } catch (error) {
      if (this.#life.signal.aborted) return;
      if (!this.isNew) this.error = error;
      else if (error.status === 404) this.sending.notFound(outbox);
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
    this.sending.arrived(message);
  }

  #merge(turn) {
    this.turns.set(turn.id, mergeTurn(this.turns.get(turn.id), turn));
  }

  /** A read tells the server that a reply was seen and need not be mailed. Out of sight, only sending is worth that. */
  get #wantsRead() {
    if (this.#mayBeMailed && !inSight()) return this.sending.hasMoreToSend;
    return !this.isNew || this.sending.mayHaveBegun;
  }

  get #mayBeMailed() {
    return this.#session.config.email && !this.#session.user.staff;
  }

  /** Every poll is a Lambda call, so only someone who is likely to see news soon asks often. */
  #pollDelay() {
    const expectsNews =
      this.#session.user.staff || this.ticket?.status === "with_human" || this.sending.awaitsConfirmation || this.error;
    const stillFor = Date.now() - this.#activeAt;
    // Staff's reply is mailed unless the chat has fetched it within ten seconds.
    const patient = this.#mayBeMailed && this.ticket?.status === "with_human" ? POLL_MS.mailed : POLL_MS.quiet;
    if (expectsNews) return stillFor < 5 * MINUTE_MS ? POLL_MS.lively : patient;
    return stillFor < 5 * MINUTE_MS ? POLL_MS.quiet : POLL_MS.idle;
  }
}
