// What becomes of the browser's guest when somebody signs in: all that was the guest's is theirs, or is forgotten.

import { Api } from "./api.js";
import { ago } from "./format.js";
import { GUEST } from "./guest.js";
import { lastRead, markRead, tag } from "./last-read.js";
import { go } from "./route.js";
import { putItems, tabStorage, takeItems } from "./storage.js";
import { html } from "./ui/preact.js";
import { showLoading, showPage } from "./ui/shell.js";
import { Alert } from "./ui/states.js";
import { say } from "./words.js";

/** The token has ended, or is another account's. */
const NOT_TO_BE_HAD = [400, 404, 409];
const OF_THE_TOKEN = ["token", "visit"];

/**
 * Resolves once the browser has no guest. It fills the window if it has to ask. It never resolves, and does nothing
 * more, once `isHere()` says that the session's user has gone.
 */
export async function settleGuest(token, session, isHere) {
  const { user } = session;
  const own = String(tag(user));
  if (token.setAsideFor !== own) token.endIfSetAside();
  const { value } = token;
  let kept = !token.hasLeftTab;
  if (value) {
    token.write(value, own);
    const adopted = await adoptIfWanted(token, session, isHere);
    if (adopted) for (const [ticket, number] of lastRead(GUEST)) markRead(user, ticket, number);
    if (adopted) putItems("browser", user.id, takeItems("browser", GUEST.id));
    if (token.value === value) token.end();
    kept &&= adopted;
  }
  // A first message can fail before there is a token. Only the tab then shows whose it is.
  const next = kept && tabStorage(GUEST.id, "next ticket").read();
  const sent = takeItems("browser", GUEST.id).filter(([[ticketId]]) => ticketId === next);
  putItems("browser", user.id, sent);

  const items = takeItems("tab", GUEST.id);
  const words = items.filter(([[name]]) => !OF_THE_TOKEN.includes(name));
  // A guest who has only looked must not take the account away from where it was.
  if (kept && (value || sent.length || words.some(([, item]) => item.value?.text))) putItems("tab", user.id, words);
  if (!kept && items.length > 0) go("#/"); // The tab was at a ticket of the guest's.
}

/** Says whether the guest's tickets are now the user's. */
async function adoptIfWanted(token, { api, signOut }, isHere) {
  const { value } = token;
  const whileHere = (promise) => promise.then((result) => (isHere() ? result : new Promise(() => {})));
  // If the list does not load, there may be something in it.
  let [question] = token.isOfThisVisit ? [] : await whileHere(ticketsOf(value).catch(() => [{}]));
  for (;;) {
    if (question && !(await whileHere(ask(token, question, signOut)))) return false;
    showLoading();
    const adopting = api.post("/guests/adopt", { token: value });
    const { adopted, error } = await whileHere(adopting.catch((error) => ({ error })));
    if (adopted || NOT_TO_BE_HAD.includes(error.status)) return Boolean(adopted);
    question = { error };
  }
}

async function ticketsOf(value) {
  try {
    return (await new Api({ get: () => value }).get("/tickets?limit=1")).tickets;
  } catch (error) {
    if (error.status === 401) return [];
    throw error;
  }
}

/**
 * Resolves to whether the user wants the guest's conversations. It shows none of their words, which may be somebody
 * else's. Another tab's answer counts too.
 */
function ask(token, { updated_at: when, error }, signOut) {
  const asking = new AbortController();
  return new Promise((resolve) => {
    addEventListener("storage", () => token.value || resolve(false), { signal: asking.signal });
    showPage(
      () => html`
      <h1>${say("adopt_title")}</h1>
      <p>${say("adopt_detail")}</p>
      ${when && html`<p>${say("adopt_when", { when: ago(when) })}</p>`}
      <${Alert} error=${error} />
      <button class="button primary large" onClick=${() => resolve(true)}>${say("adopt_yes")}</button>
      <button class="button large" onClick=${() => resolve(false)}>${say("adopt_no")}</button>
      ${signOut && html`<button class="link-button" onClick=${signOut}>${say("sign_out")}</button>`}
    `,
    );
  }).finally(() => asking.abort());
}
