// What became of a URL.

import { get } from "../common/api.js";
import { address, badge, fill, form, h } from "../common/dom.js";
import { reworded } from "../common/wording.js";

export function why() {
  const url = h("input.grow", { "aria-label": "URL to explain", placeholder: "https://", required: true });
  const answer = h("div", { role: "status" });
  const fate = (own) => [
    h("p", {}, badge(own.state), ` Run ${own.run} of ${own.crawl}: ${reworded(own.explanation)}`),
    own.path.length > 0 &&
      h(
        "ol",
        { "aria-label": "Found by way of" },
        own.path.map((step) => h("li", {}, address(step))),
      ),
    own.problems.map((text) => h("p.lines", {}, text)),
  ];
  return h(
    "div.pad",
    {},
    form(async () => fill(answer, (await get("why", { url: url.value })).map(fate)), "Explain", url),
    answer,
  );
}
