// One read of the API, for what does not need to keep itself current.

import { useLife, useSession, useState } from "../ui/preact.js";

/** Gives `{value}` or `{error}` for this path, and neither until it has come or if there is no path. A new `version` reads it again. */
export function useAnswer(path, version) {
  const { api } = useSession();
  const [retries, setRetries] = useState(0);
  const [answer, setAnswer] = useState({});
  useLife([path, retries, version], (signal) => {
    if (!path) return;
    const keep = (result) => signal.aborted || setAnswer({ path, ...result });
    api.get(path).then(
      (value) => keep({ value }),
      (error) => keep({ error }),
    );
  });
  return { ...(answer.path === path && answer), retry: () => setRetries(retries + 1) };
}
