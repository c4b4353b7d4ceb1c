// A turn's events, each of them once, however often the connection breaks.

import { unreachable } from "./api.js";

const RECONNECT_MS = { first: 500, most: 8_000 };

/** `path` is the ticket's. A `body` starts the turn, and is sent only once: any failure before the first event throws. */
export async function* turnEvents(api, path, turn, body, signal) {
  let seen = 0;
  let pause = RECONNECT_MS.first;
  while (!signal.aborted) {
    const starting = body && !seen;
    try {
      const from = starting ? `${path}/turns` : `${path}/turns/${turn}/events`;
      for await (const { id, event } of api.events(from, { body: starting && body, seen, signal })) {
        if (id > seen) pause = RECONNECT_MS.first;
        seen = id;
        yield event;
        if (event.type === "RUN_FINISHED") return;
      }
      throw unreachable();
    } catch (error) {
      if ((body && !seen) || !error.retryable) throw error;
    }
    await new Promise((resume) => setTimeout(resume, pause));
    pause = Math.min(2 * pause, RECONNECT_MS.most);
  }
}
