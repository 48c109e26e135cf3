// JSON as text: reading it, and finding places in it while it is being typed.

const TOKEN = /\/\/.*|#.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"?|[{}[\],:]|[^\s{}[\],:"/#]+|\//g;
const isComment = (token) => /^(?:#|\/[/*])/.test(token);

// The object, if the text is one. Comments and trailing commas are allowed, as in a file.
export function parsed(text) {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !isComment(token));
  try {
    const value = JSON.parse(
      tokens.filter((token, n) => token !== "," || !"]}".includes(tokens[n + 1])).join(" "),
    );
    return value?.constructor === Object ? value : null;
  } catch {
    return null;
  }
}

// Each key and value, with its place and the containers around it.
export function* places(text) {
  const open = [];
  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    const top = open.at(-1);
    if (isComment(token)) continue;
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
