// The HTTP API: plain requests, and a turn's stream of events.

import { createParser } from "eventsource-parser";
import { noteServerTime } from "./clock.js";
import { refusal } from "./refusals.js";
import { say } from "./words.js";

const ANSWER_MS = 65_000; // CloudFront gives up after a minute.
const SILENCE_MS = 30_000; // A stream has a heartbeat every ten seconds.
const LASTING_SECONDS = 600;

export class Problem extends Error {
  /** `status` is 0 if no answer came. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  get retryable() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const unreachable = () => Object.assign(new Problem(0, say("unreachable")), { unreachable: true });

export class Api {
  /** For staff, who are given the API's own explanation of a refusal. */
  detailed = false;

  #tokens;

  /**
   * `tokens.get(refused, writing, seconds)` resolves to an access token other than `refused`, for a request that may
   * be `writing`, and if it can to one that lasts that long. `tokens.lost()`, if given, hears that none works.
   */
  constructor(tokens) {
    this.#tokens = tokens;
  }

  get(path) {
    return this.#json(path);
  }

  post(path, body = {}) {
    return this.#json(path, body);
  }

  /** For another window of ours, which cannot renew it. */
  lastingToken() {
    return this.#tokens.get(undefined, true, LASTING_SECONDS);
  }

  async blob(path) {
    const response = await this.#send(path, undefined, AbortSignal.timeout(ANSWER_MS));
    return response.blob().catch(failed);
  }

  /** Yields `{id, event}` until the stream ends or `signal` aborts. */
  async *events(path, { body, seen = 0, signal }) {
    const stalled = new AbortController();
    let watchdog;
    const resetWatchdog = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stalled.abort(), SILENCE_MS);
    };
    const parsed = [];
    const parser = createParser({
      onEvent: ({ id, data }) => parsed.push({ id: Number(id), event: JSON.parse(data) }),
    });
    try {
      resetWatchdog();
      const response = await this.#send(path, body, AbortSignal.any([signal, stalled.signal]), {
        "Last-Event-ID": seen,
      });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (;;) {
        const { done, value } = await reader.read().catch(failed);
        if (done) return;
        resetWatchdog();
        parser.feed(value);
        yield* parsed.splice(0);
      }
    } finally {
      clearTimeout(watchdog);
    }
  }

  async #json(path, body) {
    const response = await this.#send(path, body, AbortSignal.timeout(ANSWER_MS));
    return response.json().catch(failed);
  }

  async #send(path, body, signal, headers = {}) {
    const request = { signal, headers };
    if (body) {
      Object.assign(request, { method: "POST", body: JSON.stringify(body) });
      headers["Content-Type"] = "application/json";
      headers["x-amz-content-sha256"] = await sha256(request.body); // CloudFront signs for Lambda with it.
    }
    const attempt = async (refused) => {
      if (this.#tokens) headers["X-Crew-Token"] = await this.#tokens.get(refused, Boolean(body));
      return fetch(`/api${path}`, request).catch(failed);
    };
    let response = await attempt();
    if (response.status === 401) response = await attempt(headers["X-Crew-Token"]);
    noteServerTime(response.headers.get("Date"));
    if (response.ok) return response;
    const { detail, unanswered } = await response.json().catch(() => ({}));
    const problem = new Problem(response.status, (this.detailed && detail) || refusal(path, response.status));
    problem.unanswered = unanswered;
    if (problem.status === 401) this.#tokens?.lost?.(problem);
    throw problem;
  }
}

function failed() {
  throw unreachable();
}

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
