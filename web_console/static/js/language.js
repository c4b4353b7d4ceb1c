// Which language the chat speaks, and fetching its words.

import { Api } from "./api.js";
import { putInUse } from "./words.js";

const MAX_TAG_CHARS = 100;
const framedIn = new URLSearchParams(location.search).get("language");

/** Of the page that frames the chat, which embed.js passes on, or else of the browser. */
export const pageLanguage = (framedIn || navigator.language).slice(0, MAX_TAG_CHARS);

const fetched = new Map();
let latest;

/** A language that has no words gives way to the page's, and that to English. */
export async function speak(language) {
  const wish = (latest = Symbol());
  let answer = await wordsFor(language ?? pageLanguage);
  if (language && answer.language === "en" && !/^en\b/.test(language)) answer = await wordsFor(pageLanguage);
  if (wish === latest) putInUse(answer);
}

async function wordsFor(language) {
  if (!fetched.has(language)) fetched.set(language, await new Api().get(`/words?${new URLSearchParams({ language })}`));
  return fetched.get(language);
}
