import { button, count, h } from "./dom.js";

// "51–100 of 240", with buttons that call `turn` with another offset.
export function pager(offset, size, total, turn) {
  const to = (text, other) =>
    button(text, () => turn(other), "plain", { disabled: other < 0 || other >= total });
  return h(
    "div.row.pad.end",
    {},
    h("span.quiet", {}, `${count(offset + 1)}–${count(Math.min(total, offset + size))} of ${count(total)}`),
    total > size && [to("Previous", offset - size), to("Next", offset + size)],
  );
}
