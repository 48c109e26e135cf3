// A script has one tab, so what an action opens in a new window opens there. Downloads are caught here too.

const ACTION_TIME = 3000; // ms after an action in which a new window counts as its result
const isActing = () => now() - actedAt < ACTION_TIME || expectsDownload;

wrap(window, "open", (open, _self, [url, target]) => {
  if (namesFrame(target)) return open(url, target);
  if (!isActing()) return null;
  const popUp = standInWindow();
  if (url) popUp.location = url;
  return popUp;
});

/** Sites open a window blank, to get past pop-up blockers, and send it somewhere later. */
function standInWindow() {
  const go = (url) => {
    const address = URL.parse(url, document.baseURI);
    // Another origin's window is mostly an advertisement.
    const isWanted = address?.origin === location.origin || (expectsDownload && address?.protocol !== "about:");
    if (address && isWanted && !popUp.closed) location.assign(address);
  };
  const place = Object.defineProperty({ assign: go, replace: go }, "href", { get: () => "about:blank", set: go });
  const located = (owner) => Object.defineProperty(owner, "location", { get: () => place, set: go });
  const ignore = () => {};
  const blank = document.implementation.createHTMLDocument("");
  const popUp = located({
    closed: false,
    opener: window,
    document: located({
      ...{ open: ignore, write: ignore, writeln: ignore, close: ignore, head: blank.head, body: blank.body },
      createElement: (name) => blank.createElement(name),
    }),
    close: () => void (popUp.closed = true),
    ...{ focus: ignore, blur: ignore, print: ignore, postMessage: ignore, addEventListener: ignore },
    ...{ moveTo: ignore, resizeTo: ignore },
  });
  return popUp;
}

function namesFrame(target) {
  if (/^_(self|top|parent)$/i.test(target)) return true;
  const named = (owner) => owner.document.getElementsByName(target)[0]?.contentWindow;
  try {
    return Boolean(target && (named(window) || named(parent)));
  } catch {
    return false; // the parent is of another origin
  }
}

function keepInTab(element, attribute = "target") {
  const written = element?.getAttribute(attribute);
  const target = written ?? document.querySelector("base[target]")?.target;
  if (!element || !target || namesFrame(target)) return;
  element.setAttribute(attribute, "_self");
  setTimeout(() => (written === null ? element.removeAttribute(attribute) : element.setAttribute(attribute, written)));
}

const isLink = (node) => node instanceof Element && node.matches("a[href], area[href]");
window.addEventListener("click", (event) => keepInTab(event.composedPath().find(isLink)), true);
window.addEventListener("submit", (event) => keepInTab(event.target), true);
wrap(HTMLFormElement.prototype, "submit", (submit, form) => (keepInTab(form), submit.call(form)));

const LARGEST_MADE_FILE = 100_000_000; // bytes; it leaves the page as one message
const blobs = new Map(); // by URL: a site revokes it at once after the click
let expectsDownload = false;
let download = null;

function expectDownload(isExpected) {
  expectsDownload = isExpected;
  download = null;
  blobs.clear();
}

wrap(URL, "createObjectURL", (create, self, [blob]) => {
  const url = create.call(self, blob);
  if (expectsDownload) blobs.set(url, blob);
  return url;
});

window.navigation?.addEventListener?.("navigate", (event) => {
  const url = event.destination.url;
  const isMade = /^(blob|data):/.test(url);
  if (!expectsDownload || (event.downloadRequest === null && !isMade)) return;
  event.preventDefault();
  download ??= isMade ? madeFile(url, event.downloadRequest).catch((error) => `the file can't be read: ${error}`) : { url };
});

async function madeFile(url, name) {
  const blob = blobs.get(url) ?? (await (await fetch(url)).blob());
  if (blob.size > LARGEST_MADE_FILE) throw `it exceeds the limit of ${LARGEST_MADE_FILE} bytes`;
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error) }).readAsDataURL(blob);
  });
  const content = reader.result.includes(",") ? reader.result.slice(reader.result.lastIndexOf(",") + 1) : "";
  return { name: name || blob.name || "", type: blob.type, content };
}
