// Whether anybody can be looking at the chat. A frame that its launcher has closed is not `document.hidden`.

import { useLife, useState } from "./ui/preact.js";

let closed = false;

export const inSight = () => !document.hidden && !closed;

export function noteClosed(now) {
  if (closed === now) return;
  closed = now;
  document.dispatchEvent(new Event("visibilitychange"));
}

export function useInSight() {
  const [seen, setSeen] = useState(inSight);
  useLife([], (signal) => {
    const update = () => setSeen(inSight());
    document.addEventListener("visibilitychange", update, { signal });
    update();
  });
  return seen;
}
