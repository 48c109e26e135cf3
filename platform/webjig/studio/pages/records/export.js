// Downloading all the hits of the search that is on the screen.

import { download } from "../common/api.js";
import { button, h, labelled, option, some } from "../common/dom.js";

const FORMATS = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };

export function exporter(search, total) {
  const format = h(
    "select",
    {},
    Object.entries(FORMATS).map((pair) => option(...pair)),
  );
  async function save() {
    const file = await download("export", { ...search, format: format.value }).catch((error) => {
      throw new Error(`The export failed: ${error.message}`);
    });
    const href = URL.createObjectURL(file);
    h("a", { href, download: `records.${format.value}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return [labelled(`${some(total, "record")} as`, format), button("Export", save)];
}
