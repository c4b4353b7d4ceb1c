// The latest version, and a lead's unpublished changes on top of it. Each changed part remembers what it was, so that
// the changes still apply when a colleague has published in between.

import { useKept } from "../../kept.js";
import { useSession, useState } from "../../ui/preact.js";
import { useAnswer } from "../answer.js";

export const PATH = "/staff/playbook";
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const has = (list, item) => list.some((each) => same(each, item));

function merged(was, now, latest) {
  if (same(was, latest)) return now;
  if (same(was, now)) return latest;
  if (Array.isArray(now ?? was)) {
    const kept = (latest ?? []).filter((each) => has(now ?? [], each) || !has(was ?? [], each));
    return [...kept, ...(now ?? []).filter((each) => !has(was ?? [], each) && !has(kept, each))];
  }
  if (!now || typeof now !== "object") return now;
  const entries = Object.keys({ ...latest, ...now }).map((name) => [name, merged(was[name], now[name], latest[name])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function useDraft() {
  const { api } = useSession();
  const read = useAnswer(PATH);
  const [written, setWritten] = useState();
  const saved = useKept("playbook", "changes");
  const latest = written ?? read.value;
  const edits = Object.entries((latest && saved.read()) ?? {});
  const parts = Object.fromEntries(
    edits
      .map(([part, { was, now }]) => [part, merged(was, now, latest[part])])
      .filter(([part, value]) => !same(value, latest[part])),
  );

  /** A conflict leaves the colleague's version on the screen, to be looked at before a second try. */
  const post = async (path, body) => {
    try {
      setWritten(await api.post(path, { base: latest?.version, ...body }));
    } catch (error) {
      if (error.status !== 409) throw error;
      setWritten(await api.get(PATH));
      throw new Error("A colleague has just published, and you now see their version. Check it, and try again.");
    }
  };
  return {
    ...read,
    latest,
    parts,
    shown: { ...latest, ...parts },
    /** The parts that a colleague has also changed since. */
    overtaken: edits.filter(([part, { was }]) => part in parts && !same(was, latest[part])).map(([part]) => part),
    change(changes) {
      const made = Object.entries(changes).map(([part, now]) => [part, { was: latest[part], now }]);
      saved.write({ ...saved.read(), ...Object.fromEntries(made) });
    },
    discard: () => saved.write(null),
    async publish() {
      const sent = saved.read();
      await post(PATH, parts);
      if (same(saved.read(), sent)) saved.write(null);
    },
    /** These parts alone, whatever else is unpublished. */
    publishNow: (body) => post(PATH, body),
    restore: (version) => post(`${PATH}/restore`, { version, keep_notice: true }),
  };
}
