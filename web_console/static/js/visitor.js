// Who is at the framed chat. The host page is asked again and again, as it can change hands without a word to us.

import { Api, Problem } from "./api.js";
import { GUEST, Guest } from "./guest.js";
import { say } from "./words.js";

export class Visitor {
  /** Null until the site names somebody, and again once it names nobody. */
  user = null;
  /** While the site names nobody, if the service takes guests. */
  guest = null;

  #host;
  #takesGuests;
  #changed;
  #token;
  #asking = Promise.resolve();
  #nextAsking;
  /** `{owner, items}`: the unsent words of one visitor. */
  #kept;
  /** The same of a signed-in visitor who has become a guest, in case their sign-in only lapsed. */
  #lapsed;

  /** `changed` hears that `user` is somebody else, or with a problem that it is nobody. */
  constructor(host, takesGuests, changed) {
    this.#host = host;
    this.#takesGuests = takesGuests;
    this.#changed = changed;
  }

  /** Asks the site. A question that is already under way will not do: its answer may be from before a sign-out. */
  confirm() {
    return (this.#nextAsking ??= this.#asking.then(() => {
      const asking = this.#identify();
      this.#nextAsking = null;
      this.#asking = asking.catch(() => {});
      return asking;
    }));
  }

  /** An API for the present visitor alone. Once they have gone its requests never leave, and never end. */
  api() {
    const { user } = this;
    const whileHere = async (asking) => {
      if (user === this.user && asking) await this.confirm();
      if (user !== this.user) await new Promise(() => {});
    };
    if (this.guest) return this.guest.api(whileHere);
    const get = (refused, writing) => whileHere(writing || refused === this.#token).then(() => this.#token);
    return new Api({ get, lost: (problem) => this.#lose(problem) });
  }

  /** In the shape of `sessionStorage`. */
  storage = {
    getItem: (key) => this.#kept.items[key] ?? null,
    setItem: (key, value) => {
      if (!this.user) return;
      this.#kept.items[key] = value;
      this.#save();
    },
    removeItem: (key) => this.storage.setItem(key, undefined),
    keys: () => Object.keys(this.#kept.items),
  };

  async #identify() {
    try {
      let { token, kept } = await this.#host.ask();
      if (!token) this.#host.guestToken.endIfSetAside();
      if (!token && this.#takesGuests) return void (this.guest || this.#welcomeGuest(kept));
      if (this.user && token === this.#token) return;
      const get = async (refused) => {
        if (refused) ({ token } = await this.#host.ask());
        if (!token) throw new Problem(401, say("sign_in_to_site"));
        return token;
      };
      // Only the API knows which of a token's claims names the customer.
      const user = await new Api({ get }).get("/me");
      this.#token = token;
      if (user.id === this.user?.id) return;
      this.guest = null;
      this.#become(user, kept);
    } catch (error) {
      if (error.status === 401) this.#lose(error);
      throw error;
    }
  }

  #welcomeGuest(kept) {
    this.#token = undefined;
    this.guest = new Guest(this.#host.guestToken, () => {
      this.#kept.items = {};
      this.#welcomeGuest();
    });
    this.#become(this.guest.user, kept);
  }

  #become(user, kept) {
    const last = this.#kept ?? JSON.parse(kept);
    this.#kept = [last, this.#lapsed].find((each) => each?.owner === user.id) ?? { owner: user.id, items: {} };
    // A guest's are under the guest's id, until it is settled whose they are.
    if (last?.owner === GUEST.id) Object.assign(this.#kept.items, last.items);
    if (last !== this.#kept) this.#lapsed = user.guest ? last : null;
    this.#host.tell("forget");
    this.user = user;
    this.#save();
    if (!this.guest?.followOtherTabs()) this.#changed();
  }

  /** The unsent words leave the page's storage. They stay in memory, for a visitor whose sign-in only lapsed. */
  #lose(problem) {
    this.user = this.guest = null;
    this.#host.tell("forget");
    this.#changed(problem);
  }

  #save() {
    this.#host.tell("keep", { kept: JSON.stringify(this.#kept) });
  }
}
