// Times in words. A moment is seconds since the epoch, or ISO text.

import { h, when } from "./dom.js";

const UNITS = [
  ["day", 86400, "d"],
  ["hour", 3600, "h"],
  ["minute", 60, "m"],
  ["second", 1, "s"],
];

export const secondsOf = (moment) => (typeof moment === "number" ? moment : Date.parse(moment) / 1000);

// As the server reads it: "6h".
export function interval(seconds) {
  const [, length, letter] = UNITS.find(([, own]) => seconds % own === 0) ?? UNITS.at(-1);
  return `${seconds / length}${letter}`;
}

// "3 hours ago" or "in 2 days", with the time itself as its tip.
export function relative(moment) {
  const ahead = secondsOf(moment) - Date.now() / 1000;
  const [unit, length] = UNITS.find(([, own]) => Math.abs(ahead) >= own * 0.99) ?? UNITS.at(-1);
  const soon = ahead > 0 ? "within a minute" : "just now";
  const text = length > 1 ? new Intl.RelativeTimeFormat("en").format(Math.round(ahead / length), unit) : soon;
  return h("time", { title: when(moment) }, text);
}
