// One command for many tickets. Each goes through its own route, so its own rules apply, and repeating is harmless.
// A batch belongs to the page and not to a list, so staff can open tickets while it runs.

import { warnOnLeaving } from "../kept.js";
import { useLife, useRedraw } from "../ui/preact.js";
import { reasonOf } from "./labels.js";

/** A hand-back lasts as long as the crew's turn, and new customers need the model's quota too. */
const AT_ONCE = 4;
/** After this many in a row, the outage is not over, and the other customers are spared it. */
const FAULTS_IN_A_ROW = 5;

const changes = new EventTarget();
let current = null;

function show(batch) {
  current = batch;
  changes.dispatchEvent(new Event("change"));
}

/** The batch that is running or has ended, if any. */
export function useBatch() {
  const redraw = useRedraw();
  useLife([], (signal) => {
    changes.addEventListener("change", redraw, { signal });
    redraw();
  });
  return current;
}

export class Batch {
  done = 0;
  /** `{ticket, why, fault}`. One with a `fault` may do better on another try. */
  refused = [];
  running = false;
  stopping = false;

  #api;
  #onDone;
  #faults = 0;

  /**
   * `tickets` are as they were when selected. Each is sent the `reply`, if any, and `then` handed back or closed.
   * `onDone` hears that none is left over.
   */
  constructor(api, tickets, { reply, then }, onDone) {
    Object.assign(this, { reply, then, left: [...tickets], total: tickets.length });
    this.#api = api;
    this.#onDone = onDone;
  }

  get gaveUp() {
    return this.#faults >= FAULTS_IN_A_ROW;
  }

  get worthAnotherTry() {
    return [...this.left, ...this.refused.filter(({ fault }) => fault).map(({ ticket }) => ticket)];
  }

  async run() {
    if (current?.running) return;
    this.left = this.worthAnotherTry;
    this.refused = this.refused.filter(({ fault }) => !fault);
    this.#faults = 0;
    this.stopping = false;
    this.#setRunning(true);
    const work = async () => {
      while (this.left.length > 0 && !this.stopping) await this.#take(this.left.shift());
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    this.#setRunning(false);
    if (this.done === this.total) this.#onDone?.();
  }

  /** Those that have begun still end. */
  stop() {
    this.stopping = true;
    show(this);
  }

  dismiss() {
    show(null);
  }

  #setRunning(running) {
    this.running = running;
    warnOnLeaving(this, running);
    show(this);
  }

  async #take(ticket) {
    const { why, fault, crewFailed } = await this.#attempt(ticket);
    if (why) this.refused.push({ ticket, why, fault });
    else this.done += 1;
    if (fault || crewFailed) this.#faults += 1;
    else if (!this.gaveUp) this.#faults = 0;
    this.stopping ||= this.gaveUp;
    show(this);
  }

  async #attempt({ id, last_message: seen, handoff }) {
    if (!this.reply && !handoff) return { why: "It was not in the queue." };
    const post = (command, body) => this.#api.post(`/staff/tickets/${id}/${command}?seen=${seen}`, body);
    let answered = "";
    try {
      if (this.reply) {
        await post("replies", this.reply);
        answered = "Your reply was sent. ";
      }
      const after = this.then && (await post(this.then)).handoff;
      if (!after) return {};
      return {
        why: `${answered}It came back to the queue: ${reasonOf(after)}.`,
        crewFailed: after.reason === "failure",
      };
    } catch (error) {
      return { why: answered + error.message, fault: error.retryable };
    }
  }
}
