// What the JSON Schema allows at the caret.

import { places } from "./json.js";

function resolved(schema, node, does) {
  if (!node || typeof node !== "object") return [];
  if (node.$ref) return resolved(schema, schema.definitions[node.$ref.split("/").at(-1)], does);
  const branch = node.allOf?.find((each) => each.if?.properties.do.const === does)?.then;
  const others = [...(node.anyOf ?? []), ...(node.oneOf ?? []), branch, node.then, node.else];
  return [node, ...others.flatMap((each) => resolved(schema, each, does))];
}

// The string that the caret is in, with the words that may stand there.
export function completionAt(schema, text, caret) {
  const place = [...places(text)].find(
    ({ start, end, token }) => token[0] === '"' && start < caret && caret <= end,
  );
  if (!place?.within.length) return null;
  let nodes = [schema];
  for (const [depth, step] of place.steps.slice(0, place.isKey ? -1 : undefined).entries()) {
    const inner = (node) =>
      typeof step === "number" ? node.items : (node.properties?.[step] ?? node.additionalProperties);
    nodes = nodes.flatMap((node) => resolved(schema, inner(node), place.within[depth + 1]?.does));
  }
  const typed = text.slice(place.start + 1, caret);
  const { keys } = place.within.at(-1);
  const describe = (node, word) =>
    node.allOf?.find((each) => each.if.properties.do.const === word)?.then.description;
  const offers = place.isKey
    ? nodes.flatMap((node) =>
        Object.entries(node.properties ?? {}).map(([word, own]) => ({ word, help: own.description })),
      )
    : nodes.flatMap((node) =>
        (node.enum ?? []).map((word) => ({ word, help: describe(schema.definitions.step, word) })),
      );
  const fitting = offers.filter(
    ({ word }) => word.startsWith(typed) && word !== typed && !(place.isKey && keys.includes(word)),
  );
  const isWhole = /^"[\w$-]*"$/.test(place.token);
  return {
    ...place,
    end: isWhole ? place.end : caret,
    offers: [...new Map(fitting.map((each) => [each.word, each])).values()],
  };
}
