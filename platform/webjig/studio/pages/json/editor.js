// A JSON editor: line numbers, completion from a schema, and an error at its line.

import { completionAt } from "./completion.js";
import { fill, h } from "../common/dom.js";
import { reworded } from "../common/wording.js";
import { lineOf } from "./json.js";

export function jsonEditor(label, schema, onChange) {
  const area = h("textarea", {
    "aria-label": label,
    spellcheck: "false",
    wrap: "off",
    "aria-autocomplete": schema && "list",
  });
  const gutter = h("div.gutter", { "aria-hidden": "true" });
  const list = h("ul.offers", { role: "listbox", "aria-label": "Completions" });
  const fault = h("div.fault", { role: "alert" });
  let completion = null;
  let chosen = 0;
  let wrongLine = 0;

  function drawLines() {
    fill(
      gutter,
      area.value.split("\n").map((_, n) => h(n + 1 === wrongLine ? "div.wrong" : "div", {}, String(n + 1))),
    );
    gutter.scrollTop = area.scrollTop;
  }

  function offer(found) {
    completion = found?.offers.length ? found : null;
    const item = ({ word, help }, n) =>
      h(
        "li",
        { role: "option", "aria-selected": String(n === chosen), onmousedown: (event) => take(event, n) },
        h("b", {}, word),
        help && reworded(help.split("\n")[0]),
      );
    fill(list, completion?.offers.map(item));
    const line = area.value.slice(0, area.selectionStart).split("\n").length;
    list.style.top = `${gutter.children[line - 1].offsetTop + 22 - area.scrollTop}px`;
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function take(event, number) {
    event.preventDefault();
    const { start, end, isKey, offers } = completion;
    const colon = isKey && !/^\s*:/.test(area.value.slice(end)) ? ": " : "";
    area.setSelectionRange(start, end);
    document.execCommand("insertText", false, `"${offers[number].word}"${colon}`); // unlike setRangeText, it can be undone
    offer(null);
  }

  area.oninput = () => {
    drawLines();
    chosen = 0;
    offer(schema && completionAt(schema, area.value, area.selectionStart));
    onChange(area.value);
  };
  area.onkeydown = (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (completion && move) {
      event.preventDefault();
      chosen = (chosen + move + completion.offers.length) % completion.offers.length;
      offer(completion);
    } else if (completion && ["Enter", "Tab"].includes(event.key)) take(event, chosen);
    else if (event.key === "Enter") {
      event.preventDefault();
      const line = area.value.slice(0, area.selectionStart).split("\n").at(-1);
      document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}${/[{[]$/.test(line) ? "  " : ""}`);
    } else if (["Escape", "ArrowLeft", "ArrowRight"].includes(event.key)) offer(null);
  };
  area.onblur = area.onclick = () => offer(null);
  area.onscroll = () => (gutter.scrollTop = area.scrollTop);

  return Object.assign(h("div.editor", {}, h("div.code", {}, gutter, area, list), fault), {
    setText(text) {
      if (area.value !== text) area.value = text;
      drawLines();
    },
    setError(message) {
      wrongLine = message ? lineOf(area.value, message) : 0;
      area.ariaInvalid = String(Boolean(message));
      fill(
        fault,
        message && [h("b", {}, `Line ${wrongLine}  `), reworded(message).replace(/^line \d+, /, "")],
      );
      drawLines();
    },
  });
}
