// Preact with htm's templates, two hooks of our own, and the session that every view reads.

import htm from "htm";
import { useContext, useEffect, useReducer } from "preact/hooks";
import { createContext, h } from "preact";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
export { h, render } from "preact";

export const html = htm.bind(h);

/** An effect that is given a signal, which aborts when `inputs` change or the component goes. */
export function useLife(inputs, effect) {
  useEffect(() => {
    const life = new AbortController();
    effect(life.signal);
    return () => life.abort();
  }, inputs);
}

/** Gives a function that renders the component again, for state that is kept outside it. */
export const useRedraw = () => useReducer((count) => count + 1, 0)[1];

/**
 * `{api, config, user}`, with `signOut` in the console and `host` in a frame.
 * A guest's has `guest`, and `signIn` if there is a way to.
 */
export const Session = createContext();
export const useSession = () => useContext(Session);
