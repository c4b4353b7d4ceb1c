// Somebody who has not signed in. They get a token when they first send, and all of the browser's tabs share it.

import { Api, Problem } from "./api.js";
import { forgetRead } from "./last-read.js";
import { go } from "./route.js";
import { tabStorage } from "./storage.js";
import { say } from "./words.js";

/** No signed-in user's id starts like this. It names the guest in the browser's storage, with or without a token. */
const ID = "guest:";
const TAIL_CHARS = 8;
const SHA256_OF_NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

export class Guest {
  user = { id: ID, guest: true };

  #saved;
  #forgotten;
  #admission;
  /** The end of the token that this tab's unsent words belong to. */
  #tail = tabStorage(ID, "token");

  /** `saved` reads and writes the token. `forgotten` must empty the tab, and is called whichever tab did the forgetting. */
  constructor(saved, forgotten) {
    this.#saved = saved;
    this.#forgotten = forgotten;
  }

  get hasToken() {
    return Boolean(this.#saved.read());
  }

  /** `before(writing)` is awaited ahead of each request. */
  api(before) {
    const get = async (refused, writing) => {
      await before?.(writing);
      return this.#token(refused, writing);
    };
    return new GuestApi({ get, lost() {} });
  }

  /** The token is revoked by a request that outlives the page, so that the browser forgets without waiting for it. */
  forget() {
    const headers = { "X-Crew-Token": this.#saved.read(), "x-amz-content-sha256": SHA256_OF_NOTHING };
    fetch("/api/guests/forget", { method: "POST", headers, keepalive: true }).catch(() => {});
    this.#saved.write(null);
    forgetRead(this.user);
    this.#forgotten();
  }

  /** Says whether the guest that this tab last knew has been forgotten since. */
  followOtherTabs() {
    const [known, now] = [this.#tail.read(), this.#saved.read()?.slice(-TAIL_CHARS)];
    const gone = Boolean(known) && known !== now;
    if (gone) this.#forgotten();
    else if (now && !known) this.#tail.write(now);
    return gone;
  }

  async #token(refused, writing) {
    if (this.followOtherTabs()) return new Promise(() => {}); // Nothing is left on the page to hear of a failure.
    if (refused && refused === this.#saved.read()) {
      // It has expired, and its conversations with it.
      this.#saved.write(null);
      this.#tail.write(null);
      go("#/");
    }
    if (this.hasToken) return this.#saved.read();
    if (!writing) throw Object.assign(new Problem(404, say("refused_missing")), { noToken: true });
    return (this.#admission ??= this.#admit().finally(() => (this.#admission = null)));
  }

  async #admit() {
    const { token } = await new Api().post("/guests");
    if (!this.hasToken) this.#saved.write(token); // Another tab may have been quicker.
    this.followOtherTabs();
    return this.#saved.read();
  }
}

/** A guest with no token has no tickets, and the server need not be asked. */
class GuestApi extends Api {
  get(path) {
    return super.get(path).catch((error) => {
      if (error.noToken && path === "/tickets") return { tickets: [], cursor: null };
      throw error;
    });
  }
}
