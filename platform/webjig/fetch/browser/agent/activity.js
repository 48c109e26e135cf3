// Runs before the page's own scripts, in every frame, and tracks the work that they have put off.

const LONGEST_TIMER = 2000; // ms; a longer one is taken for a time-out, not for work
const IDLE_TIME = 1000; // ms that a repeating timer may take without adding an element
const IDLE_FRAMES = 6;
const FRAME_TIMEOUT = window === top ? 3000 : 250; // ms; a hidden iframe gets no animation frames
const LONGEST_ANIMATION = 1000; // ms
const LONGEST_DELAY = 10000; // ms; what is put off for as long is a time-out, and not the late outcome of an action
const BUSY_SIGNS = "[aria-busy=true], [class*=loading i], [class*=spinner i], progress:indeterminate";
const SAYS_IDLE = /(loading|spinner)[-_]*(done|complete|finish|end|off|false|hid|idle|stop)|\b(no|not|end)[-_]loading/i;

const { setTimeout, clearTimeout, requestAnimationFrame, cancelAnimationFrame, Promise, Map, Set, WeakMap } = window;
const { MutationObserver, MessageChannel } = window;
const now = performance.now.bind(performance);
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

const timers = new Map(); // by id: { key, identity, awaited, direct }
const frames = new Set();
const promises = new Set();
const idleTime = new Map(); // ms by a timer's key
const endless = new Set(); // keys of timers that outlasted a deadline
// What the last action has started, however long it takes.
const caused = { timers: new Set(), readings: new Set(), channels: new Set() };
let earlier = { callbacks: new Set(), signs: new Set() };
let idleFrames = 0;
let lastFrame = 0;
let givenUp = false;
let mostElements = 0;
let mutations = 0;
let actedAt = -Infinity;
let retired = false;
let sleepers = [];

function wake() {
  const woken = sleepers;
  sleepers = [];
  for (const resolve of woken) resolve();
}

function nextEvent(milliseconds) {
  return new Promise((resolve) => {
    const alarm = setTimeout(resolve, milliseconds);
    sleepers.push(() => resolve(clearTimeout(alarm)));
  });
}

let channel;
const yielders = [];
function nextTask() {
  if (!channel) (channel = new MessageChannel()).port1.onmessage = () => yielders.shift()();
  return new Promise((resolve) => channel.port2.postMessage(yielders.push(resolve)));
}

function nextFrame() {
  return new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, FRAME_TIMEOUT)));
}

function track(promise) {
  const done = () => wake(promises.delete(promise));
  promises.add(promise);
  promise.then(done, done);
}

function wrap(owner, name, apply) {
  if (owner && owner[name]) owner[name] = new Proxy(owner[name], { apply });
}

for (const name of ["setTimeout", "setInterval"]) {
  wrap(window, name, (schedule, _self, [callback, delay, ...rest]) => {
    if (retired) return 0;
    const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
    const milliseconds = Number(delay) || 0;
    const identity = identityOf(run);
    const key = `${Math.round(milliseconds / 100)} ${identity}`;
    const id = schedule(() => {
      if (name === "setTimeout") timers.delete(id);
      // Many timers of one kind at once are one round, not many.
      if (name === "setInterval" || !isScheduled(key)) {
        idleTime.set(key, (idleTime.get(key) || 0) + Math.max(milliseconds, 20));
      }
      wake();
      run.apply(window, rest);
    }, delay);
    // What an action's own event handler starts is awaited, whatever ran under that key before.
    const direct = name === "setTimeout" && window.event?.isTrusted && window.event instanceof UIEvent;
    timers.set(id, { key, identity, awaited: milliseconds <= LONGEST_TIMER, direct });
    const isNew = direct || !earlier.callbacks.has(identity);
    if (actedAt >= 0 && milliseconds < LONGEST_DELAY && isNew) caused.timers.add(id);
    return id;
  });
}

/** All `await sleep()` have the same callback, so they are told apart by where they are called. */
function identityOf(callback) {
  const source = sourceOf(callback).slice(0, 200);
  return source.includes("[native code]") ? new Error().stack : source;
}

function isScheduled(key) {
  for (const timer of timers.values()) if (timer.key === key) return true;
  return false;
}

for (const name of ["clearTimeout", "clearInterval"]) {
  wrap(window, name, (clear, _self, [id]) => wake(clear(id), timers.delete(id)));
}

wrap(window, "requestAnimationFrame", (request, _self, [callback]) => {
  if (retired) return 0;
  const id = request((time) => {
    frames.delete(id);
    idleFrames += time !== lastFrame;
    lastFrame = time;
    wake();
    callback(time);
  });
  frames.add(id);
  return id;
});
wrap(window, "cancelAnimationFrame", (cancel, _self, [id]) => wake(cancel(id), frames.delete(id)));

const firstReadIn = new WeakMap(); // by response or stream: the action's time
function trackResult(method, self, parameters) {
  const promise = Reflect.apply(method, self, parameters);
  const done = () => caused.readings.delete(promise);
  track(promise);
  if (!firstReadIn.has(self)) firstReadIn.set(self, actedAt);
  if (firstReadIn.get(self) === actedAt) caused.readings.add(promise);
  promise.then(done, done);
  return promise;
}
for (const name of ["json", "text", "arrayBuffer", "blob", "bytes"]) wrap(Response.prototype, name, trackResult);
wrap(ReadableStreamDefaultReader.prototype, "read", trackResult);

// What an event's handler sends there is a question, until something comes back.
for (const [owner, name] of [
  [WebSocket.prototype, "send"],
  [Worker.prototype, "postMessage"],
]) {
  wrap(owner, name, (send, channel, parameters) => {
    if (window.event instanceof UIEvent) {
      caused.channels.add(channel);
      channel.addEventListener("message", () => caused.channels.delete(channel), { once: true });
    }
    return Reflect.apply(send, channel, parameters);
  });
}

// These call back with the next frames.
for (const [owner, name] of [
  [IntersectionObserver.prototype, "observe"],
  [ResizeObserver.prototype, "observe"],
  [window, "requestIdleCallback"],
]) {
  wrap(owner, name, (method, self, parameters) => {
    if (idleFrames++ < IDLE_FRAMES) track(nextFrame().then(nextFrame));
    return Reflect.apply(method, self, parameters);
  });
}

const observer = new MutationObserver(() => wake(mutations++));
const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
wrap(Element.prototype, "attachShadow", (attach, self, parameters) => {
  const root = Reflect.apply(attach, self, parameters);
  observer.observe(root, EVERYTHING);
  return root;
});
window.addEventListener("load", wake);

/** A page that still grows is still being built, so its repeating work earns more time. */
function noteGrowth() {
  const count = document.getElementsByTagName("*").length;
  if (count <= mostElements) return;
  mostElements = count;
  if (givenUp) return;
  for (const [key, spent] of idleTime) if (spent < 2 * IDLE_TIME) idleTime.delete(key);
  idleFrames = 0;
}

function isAwaited({ key, awaited, direct }) {
  return awaited && (direct || (!endless.has(key) && (idleTime.get(key) || 0) < IDLE_TIME));
}

function isAboutToRefresh() {
  const content = document.querySelector("meta[http-equiv=refresh i]")?.content;
  const delay = 1000 * (/^\s*([\d.]+)\s*[;,]\s*\S/.exec(content)?.[1] ?? Infinity);
  if (delay > LONGEST_TIMER) return false;
  return now() < performance.getEntriesByType("navigation")[0].loadEventEnd + delay + 500;
}

function isAnimating() {
  const ends = (animation) => animation.effect?.getComputedTiming().endTime <= LONGEST_ANIMATION;
  const running = (animation) => animation.playState === "running" && ends(animation);
  return now() - actedAt < LONGEST_ANIMATION && document.getAnimations().some(running);
}

function isBusy() {
  noteGrowth();
  if ((document.readyState !== "complete" && !givenUp) || promises.size) return true;
  const framesCome = now() - Math.max(lastFrame, settlingSince) < FRAME_TIMEOUT;
  if (frames.size && idleFrames < IDLE_FRAMES && framesCome) return true;
  for (const timer of timers.values()) if (isAwaited(timer)) return true;
  return isAboutToRefresh() || isAnimating();
}

let settlingSince = 0;
/** Waits until the page has nothing more to do, for that long at most. */
async function settle(milliseconds, givesUp = true) {
  settlingSince = now();
  const deadline = now() + milliseconds;
  observer.observe(document, EVERYTHING);
  if (lookedAt < actedAt) await nextFrame().then(nextFrame); // scroll events and observers come with frames
  for (let calm = 0, restless = 0; calm < 2; ) {
    if (now() >= deadline) return givesUp && giveUp();
    const before = mutations;
    const busy = isBusy();
    await (busy ? nextEvent(Math.min(50, deadline - now())) : nextTask());
    // Frameworks render in slices, from message to message; an animation must not hold this up for ever.
    calm = busy || (mutations !== before && restless++ < 50) ? 0 : calm + 1;
    if (calm === 2 && isBusy()) calm = 0;
  }
}

function giveUp() {
  givenUp = true;
  for (const timer of timers.values()) endless.add(timer.key);
  promises.clear();
}

/** What is under way already is not the action's doing. */
function beginAction() {
  actedAt = now();
  promises.clear();
  mostElements = document.getElementsByTagName("*").length;
  idleFrames = 0;
  for (const timer of timers.values()) timer.awaited = false;
  for (const key of idleTime.keys()) if (!isScheduled(key)) idleTime.delete(key);
  for (const kind of Object.values(caused)) kind.clear();
  earlier = { callbacks: new Set([...timers.values()].map((timer) => timer.identity)), signs: new Set(busySigns()) };
}

function busySigns() {
  const spinners = [...document.querySelectorAll(BUSY_SIGNS)].filter(
    (each) =>
      !each.matches("img, [class*=lazy i]") &&
      !SAYS_IDLE.test(each.getAttribute("class")) &&
      each.checkVisibility({ visibilityProperty: true }),
  );
  const ends = (animation) => animation.effect?.getComputedTiming().endTime < LONGEST_DELAY;
  return [...spinners, ...document.getAnimations().filter((each) => each.playState === "running" && ends(each))];
}

/** Whether something that the last action started may still change the page. */
function isWorking() {
  for (const id of caused.timers) if (timers.has(id)) return true;
  if (caused.readings.size || caused.channels.size) return true;
  return actedAt >= 0 && busySigns().some((sign) => !earlier.signs.has(sign));
}

let lookedAt = -Infinity;
let mutationsSeen = 0;
function noteLook() {
  lookedAt = now();
  mutationsSeen = mutations;
}

/** Waits for a change since the last look, and then a moment for those that come with it. */
async function change(milliseconds) {
  const deadline = now() + milliseconds;
  while (mutations === mutationsSeen && now() < deadline) await nextEvent(deadline - now());
  await nextFrame();
}

/** Stops the page, and clears what the tab would hand on to its next one. */
function retire() {
  const forget = () => {
    window.name = "";
    try {
      sessionStorage.clear();
    } catch {} // a sandboxed page has none
  };
  retired = true;
  for (const id of timers.keys()) clearTimeout(id);
  for (const id of frames) cancelAnimationFrame(id);
  observer.disconnect();
  additionObserver.disconnect();
  window.stop();
  window.navigation?.addEventListener?.("navigate", (event) => event.preventDefault());
  window.addEventListener("pagehide", forget);
  forget();
}
