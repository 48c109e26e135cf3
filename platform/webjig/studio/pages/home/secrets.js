// Secrets. They can be set and removed, and never read.

import { get, put, remove } from "../common/api.js";
import { confirmed, h, labelled } from "../common/dom.js";
import { submitted } from "../common/questions.js";
import { listing, removal } from "./listing.js";

const SOURCES = { file: "a file outside the database", environment: "the server's environment" };

export const secretsPane = () =>
  listing({
    path: "secrets",
    about: "A template reads a secret as secret('NAME'). Its value is never shown again.",
    adding: "Add a secret",
    add: () => setSecret(""),
    headings: ["name", "kept in"],
    name: (own) => `secret ${own.name}`,
    row: (own) => [h("code", {}, own.name), SOURCES[own.source]],
    actions: ({ name, source }) =>
      source === "file"
        ? {
            Replace: () => setSecret(name),
            Remove: removal(`the secret ${name}`, "Whatever reads it will fail.", () =>
              remove(["secrets", name]),
            ),
          }
        : {},
  });

function setSecret(known) {
  const name = h("input", { required: true, value: known, readonly: Boolean(known), autocomplete: "off" });
  const value = h("input", { type: "password", required: true, autocomplete: "new-password" });
  async function save() {
    const wanted = name.value.trim();
    if (!/^\w+$/.test(wanted)) throw new Error("A secret's name has only letters, digits and underscores.");
    const taken = !known && (await get("secrets")).find((own) => own.name === wanted);
    if (taken?.source === "environment")
      throw new Error(`The server's environment sets ${wanted}, and takes precedence.`);
    if (
      taken &&
      !(await confirmed(`Replace ${wanted}?`, "Its present value can't be brought back.", "Replace"))
    )
      return null;
    return put(["secrets", wanted], { value: value.value });
  }
  const inputs = h("div.inputs", {}, labelled("Name", name), labelled("Value", value));
  return submitted(known ? `Replace ${known}` : "New secret", inputs, "Save", save);
}
