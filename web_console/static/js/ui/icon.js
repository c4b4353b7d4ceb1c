// Line icons on a 24-unit grid. They are decoration: whatever shows one also has words.

import { html } from "./preact.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  alert: `${ring(12, 12, 9)}M12 7.5v5.5M12 16.5v.01`,
  article: "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5M9 13h6M9 17h4",
  back: "M15 5l-7 7 7 7",
  bolt: "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
  chart: "M5 20v-7M12 20V5M19 20v-11",
  chat: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9 6l6 6-6 6",
  chip: "M8 6h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H8a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM10 3v3M14 3v3M10 18v3M14 18v3M3 10h3M3 14h3M18 10h3M18 14h3",
  clip: "M20 11.5l-7.8 7.8a5 5 0 0 1-7-7l8.1-8.2a3.3 3.3 0 0 1 4.7 4.7l-8.1 8.2a1.7 1.7 0 0 1-2.4-2.4l7.5-7.5",
  clock: `${ring(12, 12, 9)}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  flask: "M9 3h6M10 3v6l-5.5 9.5A1.7 1.7 0 0 0 6 21h12a1.7 1.7 0 0 0 1.5-2.5L14 9V3M7 15h10",
  inbox: "M3 13l3-8h12l3 8v5a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1zM3 13h5l1.5 2.5h5L16 13h5",
  leave: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M10 12h10M16 8l4 4-4 4",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  mail: "M5 5h14a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2zM3.5 7.5L12 13l8.5-5.5",
  memory: "M7 3h10a1 1 0 0 1 1 1v17l-6-4-6 4V4a1 1 0 0 1 1-1z",
  person: `${ring(12, 8, 4)}M4.5 20.5a7.5 6 0 0 1 15 0`,
  plus: "M12 5v14M5 12h14",
  search: `${ring(11, 11, 6.5)}M16 16l4.5 4.5`,
  send: "M12 19V5M6 11l6-6 6 6",
  shield: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zM9 12l2 2 4-4",
  spark: "M12 3c.8 5.2 3.8 8.2 9 9-5.2.8-8.2 3.8-9 9-.8-5.2-3.8-8.2-9-9 5.2-.8 8.2-3.8 9-9z",
  thumb: "M8 11v9H4v-9zM8 11l3.5-7.5c1.8 0 2.8 1.2 2.5 3L13.5 10H18a2 2 0 0 1 2 2.4l-1.1 6A2 2 0 0 1 17 20H8",
  tool: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  trace: "M4 5h9M8 12h9M13 19h7",
};

export const Icon = ({ name }) =>
  html`<svg class="icon icon-${name}" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

/** Drawn here, as the file that browsers show in their tabs would be one more request for the embedded chat. */
export const Logo = ({ size }) =>
  html`<svg class="logo" width=${size} height=${size} viewBox="-6 -6 36 36" aria-hidden="true">
    <rect x="-6" y="-6" width="36" height="36" rx="10" />
    <path d="${PATHS.chat}M8 11q4 3.4 8 0" />
  </svg>`;
