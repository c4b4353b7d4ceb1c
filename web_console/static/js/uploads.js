// The files of a message that is being written. Each goes straight to the bucket as soon as it is chosen.

import { fileSize } from "./format.js";
import { tabStorage } from "./storage.js";
import { useEffect, useRedraw, useSession } from "./ui/preact.js";
import { say } from "./words.js";

const FORM_MS = 4 * 60_000; // A form lasts five minutes, and each new one counts against the day's limit.
const SILENCE_MS = 30_000;
const MAX_NAME_CHARS = 255;

/** By session and ticket, so that an upload goes on while its writer looks at another conversation. */
const sessions = new WeakMap();

export function useUploads(ticketId) {
  const { api, config, user } = useSession();
  const saved = tabStorage(user.id, ticketId, "files");
  if (!sessions.has(api)) sessions.set(api, new Map());
  const all = sessions.get(api);
  if (!all.has(ticketId)) all.set(ticketId, new Uploads(api, config.attachments, saved.read() ?? []));
  const uploads = all.get(ticketId);
  const redraw = useRedraw();
  const listed = JSON.stringify(uploads.files.map(({ id, name, size }) => ({ id, name, size })));
  useEffect(() => saved.write(uploads.files.length > 0 && JSON.parse(listed)), [listed]);
  useEffect(() => {
    uploads.changed = redraw;
    redraw();
    return () => (uploads.changed = () => {});
  }, [uploads]);
  return uploads;
}

class Uploads {
  /** Each has a `name` and `size`, and then an `id` once it has arrived, an `error`, or its `progress` from 0 to 1. */
  files;
  /** `{name, reason}` for each of the latest choice that was not taken. */
  refused = [];
  changed = () => {};

  #api;
  #limits;

  constructor(api, limits, saved) {
    this.#api = api;
    this.#limits = limits;
    this.files = limits ? saved.map((file) => (file.id ? file : { ...file, error: say("file_interrupted") })) : [];
  }

  /** Messages that are taken back together can bring more files than one may have. */
  get tooMany() {
    return this.files.length > this.#limits?.max_files;
  }

  get ready() {
    return this.files.every(({ id }) => id) && !this.tooMany;
  }

  add(chosen) {
    this.refused = [];
    for (const source of chosen) {
      const { name, size } = source;
      this.files = this.files.filter((file) => !(file.error && file.name === name && file.size === size));
      const reason = this.#refusal(source);
      if (reason) this.refused.push({ name, reason });
      else this.#start({ name: [...name].slice(-MAX_NAME_CHARS).join(""), size, source });
    }
    this.changed();
  }

  remove(unwanted) {
    unwanted.request?.abort();
    this.files = this.files.filter((file) => file !== unwanted);
    this.refused = [];
    this.changed();
  }

  /** Empties the list, and returns it for a message. */
  take() {
    const taken = this.files.map(({ id, name, size }) => ({ id, name, size }));
    this.files = [];
    this.refused = [];
    this.changed();
    return taken;
  }

  /** For those of a message that is back in the composer. */
  putBack(files) {
    this.files = [...files, ...this.files];
    this.changed();
  }

  async upload(file) {
    const update = (changes) => {
      Object.assign(file, changes);
      this.changed();
    };
    update({ error: null, progress: 0 });
    try {
      if (!(Date.now() < file.form?.until)) {
        const form = await this.#api.post("/uploads", { name: file.name, size: file.size });
        file.form = { ...form, until: Date.now() + FORM_MS };
      }
      if (!this.files.includes(file)) return;
      file.request = new XMLHttpRequest(); // Unlike fetch, it tells how much has gone.
      await post(file, (progress) => update({ progress }));
      update({ id: file.form.id });
    } catch (error) {
      update({ error: error.message });
    }
  }

  #start(file) {
    this.files.push(file);
    this.upload(file);
  }

  #refusal({ name, size }) {
    const { types, max_bytes: bytes, max_files: count } = this.#limits;
    if (!types.includes(/.\.([^.]+)$/.exec(name)?.[1].toLowerCase())) return say("file_type");
    if (size > bytes) return say("file_too_large", { size: fileSize(bytes) });
    if (size === 0) return say("file_empty");
    return this.files.length >= count && say("file_too_many", { count });
  }
}

function post({ request, form, source }, onProgress) {
  const body = new FormData();
  for (const [name, value] of Object.entries(form.fields)) body.append(name, value);
  body.append("file", source); // S3 ignores every field after this one.
  let watchdog;
  const wind = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => request.abort(), SILENCE_MS);
  };
  return new Promise((resolve, reject) => {
    request.upload.onprogress = ({ loaded, total }) => {
      wind();
      onProgress(loaded / total);
    };
    request.onloadend = () => {
      clearTimeout(watchdog);
      if (request.status >= 200 && request.status < 300) resolve();
      else reject(new Error(say("file_failed")));
    };
    request.open("POST", form.url);
    request.send(body);
    wind();
  });
}
