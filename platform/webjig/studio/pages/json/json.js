// JSON as text: laying it out, and finding places in it while it is being typed.

export function laidOut(value, indent = "") {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(
    ([key, each]) => (isList ? "" : `${JSON.stringify(key)}: `) + laidOut(each, `${indent}  `),
  );
  const [open, close] = isList ? "[]" : "{}";
  const line = open + parts.join(", ") + close;
  if (indent && indent.length + line.length < 62 && !line.includes("\n")) return line;
  return `${open}\n${parts.map((part) => `${indent}  ${part}`).join(",\n")}\n${indent}${close}`;
}

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"?|[{}[\],:]|[^\s{}[\],:"]+/g;

// The object, if the text is one. Comments and trailing commas are allowed, as in a file.
export function parsed(text) {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => token[0] !== "/");
  try {
    return JSON.parse(tokens.filter((token, n) => token !== "," || !"]}".includes(tokens[n + 1])).join(" "));
  } catch {
    return null;
  }
}

// Each key and value, with its place and the containers around it.
export function* places(text) {
  const open = [];
  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    const top = open.at(-1);
    if (token[0] === "/") continue;
    if (token === "}" || token === "]") open.pop();
    else if (token === ":" && top) top.wantsKey = false;
    else if (token === "," && top)
      Object.assign(top, top.isList ? { step: top.step + 1 } : { wantsKey: true });
    else {
      const word = token.replace(/^"|"$/g, "");
      if (top?.wantsKey) top.keys.push((top.step = word));
      else if (top?.step === "do") top.does = word;
      yield {
        start,
        end: start + token.length,
        token,
        isKey: top?.wantsKey,
        within: [...open],
        steps: open.map((each) => each.step),
      };
      if (token === "{" || token === "[")
        open.push({ isList: token === "[", wantsKey: token === "{", step: 0, keys: [] });
    }
  }
}

// The line of an error that names a line or a JSON path.
export function lineOf(text, message) {
  const line = message.match(/^line (\d+), column/);
  if (line) return Number(line[1]);
  const plain = (path) => path.replace(/["'\]]/g, "").replaceAll("[", ".");
  const wanted = `${plain(message.split(": ")[0])}.`;
  let best = { length: 0, start: 0 };
  for (const { start, steps } of places(text)) {
    const path = ["$", ...steps, ""].join(".");
    if (wanted.startsWith(path) && path.length > best.length) best = { length: path.length, start };
  }
  return text.slice(0, best.start).split("\n").length;
}
