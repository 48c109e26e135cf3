// Scrolling as a reader does: every part of the page passes through the window, since lazy parts wait for that.

const SCROLL_STEP = 0.75; // of the window's height
const STEP_TIME = 1000; // ms that the page may take to react to one step
const LIST_END = 3; // windows from the bottom, within which new content is the list's next batch

const canScroll = (node) =>
  node.scrollHeight > node.clientHeight && /auto|scroll/.test(getComputedStyle(node).overflowY);

function scroller(element) {
  for (let node = element; node && node !== document.body; node = node.parentElement) {
    if (canScroll(node)) return node;
  }
  const root = document.scrollingElement;
  if (root && root.scrollHeight > innerHeight) return root;
  // Many apps fill the window, and scroll one pane.
  const area = (node) => node.clientWidth * node.clientHeight;
  const panes = element ? [document.body] : [...document.querySelectorAll("body, body *")];
  const largest = panes.filter((node) => node && canScroll(node)).sort((a, b) => area(b) - area(a))[0];
  return largest ?? root;
}

const isRoot = (box) => box === document.scrollingElement;
const heightOf = (box) => (isRoot(box) ? innerHeight : Math.min(box.clientHeight, innerHeight));

/** How far the element's lower edge is from the top of the box's content. */
function depthIn(box, element) {
  const origin = isRoot(box) ? 0 : box.getBoundingClientRect().top;
  return element.getBoundingClientRect().bottom - origin + box.scrollTop;
}

let pass; // the latest: { box, height at its start, end, next }
let additions = [];
const additionObserver = new MutationObserver((records) => {
  for (const record of records) for (const node of record.addedNodes) additions.push(node);
});

/** Above what has been added since the last pass. The browser may have kept a tall footer in the window. */
function resumePoint(box) {
  if (pass?.box !== box) return 0;
  const shown = additions.filter((node) => node instanceof Element && box.contains(node) && node.offsetHeight);
  const lowest = shown.reduce((depth, node) => Math.max(depth, depthIn(box, node)), 0) || box.scrollHeight;
  const grown = box.scrollHeight - pass.height;
  return grown > 0 ? Math.min(box.scrollTop, lowest - grown - heightOf(box)) : box.scrollTop;
}

async function scrollStep(box, top) {
  const before = box.scrollTop;
  beginAction();
  box.scrollTo({ top, behavior: "instant" });
  const hasMoved = Math.abs(box.scrollTop - before) >= 1;
  // A page too short to scroll still waits for the event.
  if (!hasMoved) (isRoot(box) ? document : box).dispatchEvent(new Event("scroll", { bubbles: true }));
  await settle(STEP_TIME, false);
  return hasMoved;
}

function beginPass(box, end) {
  if (!isRoot(box)) box.scrollIntoView({ block: "nearest", behavior: "instant" });
  additions = [];
  additionObserver.observe(document, { subtree: true, childList: true });
  pass = { box, end, height: box.scrollHeight };
}

/** Scrolls for that long at most, and tells whether the end was reached. If not, `resumes` goes on from there. */
async function scrollThrough(element, milliseconds, resumes, oneBatch) {
  const deadline = now() + milliseconds;
  const box = resumes ? pass?.box : scroller(element);
  if (!box) return true;
  const isInside = element && element !== box;
  if (!resumes) {
    const start = resumePoint(box);
    beginPass(box, (isInside ? depthIn(box, element) : box.scrollHeight) - (isRoot(box) ? innerHeight : box.clientHeight));
    pass.next = start === box.scrollTop ? start + SCROLL_STEP * heightOf(box) : start;
  }
  for (let isLast = false; !isLast; ) {
    if (now() >= deadline) return false;
    const top = Math.max(0, Math.min(pass.next, pass.end));
    const height = box.scrollHeight;
    isLast = pass.next >= pass.end;
    await scrollStep(box, top);
    const isNearEnd = pass.end - top <= LIST_END * heightOf(box);
    if (oneBatch && box.scrollHeight > height) break;
    // A part that unfolds on the way moves the end down. An endless list must not.
    if (!isNearEnd && pass.end < 3 * pass.height) pass.end += box.scrollHeight - height;
    pass.next = top + Math.max(SCROLL_STEP * heightOf(box), 10);
  }
  if (isInside) element.scrollIntoView({ block: "nearest", behavior: "instant" });
  return true;
}

/** Tells whether it has moved. */
function scrollScreen(element) {
  const box = scroller(element);
  if (!box) return false;
  beginPass(box, 0);
  return scrollStep(box, box.scrollTop + SCROLL_STEP * heightOf(box));
}

const hasLengthened = () => Boolean(pass && pass.box.scrollHeight > pass.height);
