// Finding the element that a person means on the shown page.

const styleOf = (element) => element.ownerDocument.defaultView.getComputedStyle(element);
const ownTexts = (element) =>
  [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
const ancestry = (element) => (element ? [element, ...ancestry(element.parentElement)] : []);

function hasTextAt(element, x, y) {
  const range = element.ownerDocument.createRange();
  return ownTexts(element).some((node) => {
    range.selectNodeContents(node);
    return [...range.getClientRects()].some(
      (box) => box.left - 2 <= x && x <= box.right + 2 && box.top - 3 <= y && y <= box.bottom + 3,
    );
  });
}

const isOpaque = (element) =>
  styleOf(element).backgroundColor.startsWith("rgb(") && styleOf(element).opacity > 0.9;

// What is seen at that point. A stretched link or a clear layer may lie over it, and would take the click.
export function elementAt(page, x, y) {
  const stack = page
    .elementsFromPoint(x, y)
    .filter((each) => each.checkVisibility({ opacityProperty: true }));
  const seen = stack.slice(0, stack.findIndex(isOpaque) + 1 || undefined);
  const isContent = (each) => each.matches("img, svg, input, select, button") || hasTextAt(each, x, y);
  const isUnderPoint = (each) => {
    const box = each.getBoundingClientRect();
    return box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  };
  const isWorded = (each) => ownTexts(each).length && isUnderPoint(each);
  return seen.find(isContent) ?? seen.find(isWorded) ?? stack[0];
}

// In reading order, for the keyboard.
export const valuesOn = (page) =>
  [...page.querySelectorAll("body *")].filter(
    (each) => (ownTexts(each).length || each.matches("img, input, button")) && each.checkVisibility(),
  );

// The floating box that the element is in, and any empty layer that dims the page behind it.
export function overlayAround(element) {
  const page = element.ownerDocument;
  const { innerWidth: width, innerHeight: height } = page.defaultView;
  const floats = (each) => ["fixed", "sticky", "absolute"].includes(styleOf(each).position);
  const around = ancestry(element).filter((each) => !each.matches("html, body, :has(main)") && floats(each));
  const box = around.findLast((each) => styleOf(each).position !== "absolute") ?? around.at(-1);
  const isBackdrop = (each) =>
    floats(each) &&
    !each.textContent.trim() &&
    each.offsetWidth > 0.9 * width &&
    each.offsetHeight > 0.9 * height;
  return [box ?? element.parentElement, ...page.elementsFromPoint(width / 2, height / 2).filter(isBackdrop)];
}

// The box around the element that has a scroll bar of its own, if any.
export const scrollBoxAround = (element) =>
  ancestry(element?.parentElement).find(
    (each) =>
      !each.matches("html, body") &&
      each.scrollHeight > each.clientHeight + 20 &&
      ["auto", "scroll"].includes(styleOf(each).overflowY),
  );

// A page with a dialog open often turns off its scrolling and its clicks, for a script to turn on again.
export function unlock(page) {
  for (const element of page.querySelectorAll("[inert], :disabled")) element.inert = element.disabled = false;
  for (const element of [page.documentElement, page.body].filter(Boolean))
    if (styleOf(element).overflowY === "hidden") element.style.setProperty("overflow-y", "auto", "important");
}
