// Times, counts and sizes, as the console shows them.

import { locale, say } from "./words.js";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

export const count = (number) => number.toLocaleString(locale());

/** For the desk, which is in English. */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function fileSize(bytes) {
  const [unit, size] = bytes < 1e6 ? ["kilobyte", Math.ceil(bytes / 1e3)] : ["megabyte", bytes / 1e6];
  return size.toLocaleString(locale(), { style: "unit", unit, maximumFractionDigits: 1 });
}

export const duration = (ms) => (ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);

/** In the largest unit that fits, which is none under a minute. */
function elapsed(time) {
  const ms = Date.now() - Date.parse(time);
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? [];
  return [Math.floor(ms / size), unit];
}

export function age(time) {
  const [number, unit] = elapsed(time);
  return unit ? number.toLocaleString(locale(), { style: "unit", unit }) : "<1 min";
}

export function ago(time) {
  const [number, unit] = elapsed(time);
  return unit ? new Intl.RelativeTimeFormat(locale(), { style: "short" }).format(-number, unit) : say("just_now");
}

/** The time of day, with as much of the date as differs from today's. */
export function moment(time) {
  const [date, now] = [new Date(time), new Date()];
  const day = date.toDateString() !== now.toDateString() && { month: "short", day: "numeric" };
  const year = date.getFullYear() !== now.getFullYear() && { year: "numeric" };
  return date.toLocaleString(locale(), { hour: "numeric", minute: "2-digit", ...day, ...year });
}

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
