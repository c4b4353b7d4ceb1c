// Somebody who has not signed in. They get a token when they first send, and all of the browser's tabs share it.

import { Api, Problem } from "./api.js";
import { forgetRead } from "./last-read.js";
import { go } from "./route.js";
import { tabStorage, takeItems } from "./storage.js";
import { say } from "./words.js";

/** No signed-in user's id starts like this. It names the guest in the browser's storage, with or without a token. */
export const GUEST = { id: "guest:", guest: true };
const TAIL_CHARS = 8;
const VISIT_GAP_MS = 30 * 60_000;
const SHA256_OF_NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/** The end of the token that this tab's unsent words belong to. */
const tail = tabStorage(GUEST.id, "token");
/** When the guest last sent something, if their token was given out in this tab and they have not been away since. */
const visit = tabStorage(GUEST.id, "visit");
const isUnderWay = () => Date.now() - visit.read() < VISIT_GAP_MS;

/**
 * The guest's token in the browser. Once somebody signs in it is set aside for them, by a tag after a space, and no
 * guest can use it again. Whoever else then finds it ends it.
 */
export class GuestToken {
  #saved;

  constructor(saved) {
    this.#saved = saved;
  }

  get value() {
    return this.#saved.read()?.split(" ")[0];
  }

  get setAsideFor() {
    return this.#saved.read()?.split(" ")[1];
  }

  /** Whether this tab's unsent words belong to a token that has ended. */
  get hasLeftTab() {
    return Boolean(tail.read()) && tail.read() !== this.value?.slice(-TAIL_CHARS);
  }

  /** Whether all that the guest sent was sent in one sitting, which is still going on in this tab. */
  get isOfThisVisit() {
    return !this.hasLeftTab && isUnderWay();
  }

  write(value, setAsideFor) {
    this.#saved.write(setAsideFor ? `${value} ${setAsideFor}` : value);
  }

  /** It is revoked by a request that outlives the page, so that the browser forgets without waiting for it. */
  end() {
    if (!this.value) return;
    const headers = { "X-Crew-Token": this.value, "x-amz-content-sha256": SHA256_OF_NOTHING };
    fetch("/api/guests/forget", { method: "POST", headers, keepalive: true }).catch(() => {});
    this.write(null);
    forgetRead(GUEST);
    takeItems("browser", GUEST.id);
  }

  /** For when nobody is signed in any more. */
  endIfSetAside() {
    if (this.setAsideFor) this.end();
  }
}

export class Guest {
  user = GUEST;

  #token;
  #forgotten;
  #admission;

  /** `forgotten` must empty the tab, and is called whichever tab did the forgetting or signed in. */
  constructor(token, forgotten) {
    this.#token = token;
    this.#forgotten = forgotten;
  }

  get hasToken() {
    return Boolean(this.#token.value) && !this.#token.setAsideFor;
  }

  /** `before(writing)` is awaited ahead of each request. */
  api(before) {
    const get = async (refused, writing) => {
      await before?.(writing);
      return this.#tokenFor(refused, writing);
    };
    return new GuestApi({ get });
  }

  forget() {
    this.#token.end();
    this.#forgotten();
  }

  /** Says whether the guest that this tab last knew has been forgotten since, or has signed in. */
  followOtherTabs() {
    const gone = Boolean(tail.read()) && (this.#token.hasLeftTab || !this.hasToken);
    if (gone) this.#forgotten();
    else if (this.hasToken && !tail.read()) tail.write(this.#token.value.slice(-TAIL_CHARS));
    return gone;
  }

  async #tokenFor(refused, writing) {
    if (this.followOtherTabs()) return new Promise(() => {}); // Nothing is left on the page to hear of a failure.
    if (refused && refused === this.#token.value) {
      // It has expired, and its conversations with it.
      for (const each of [this.#token, tail, visit]) each.write(null);
      go("#/");
    }
    if (writing && isUnderWay()) visit.write(Date.now());
    if (this.hasToken) return this.#token.value;
    if (!writing) throw Object.assign(new Problem(404, say("refused_missing")), { noToken: true });
    return (this.#admission ??= this.#admit().finally(() => (this.#admission = null)));
  }

  async #admit() {
    const { token } = await new Api().post("/guests");
    this.#token.endIfSetAside();
    // Another tab may have been quicker.
    if (!this.hasToken) {
      this.#token.write(token);
      visit.write(Date.now());
    }
    this.followOtherTabs();
    return this.#token.value;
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
