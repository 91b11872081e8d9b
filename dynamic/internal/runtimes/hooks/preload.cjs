// @ts-check
// Preloaded into a scanned Node server. It notes the stack at which a marker,
// a file in the home or a host is used, so that findings land on their line,
// reports which of the watched lines run, and fires pending timers on
// request. No finding rests on what it says.
"use strict";

const fs = require("node:fs");

const { existsSync, openSync, readFileSync, writeSync } = fs;
const clock = require("./clock.cjs");
const subjectOf = /mkz[a-z]{9}|\/home\/mcpscan\/\.[\w./-]+/g;
const hostOf = /https?:\/\/([\w.-]+)/;
/** The places at which each use has been noted. @type {Map<string, string[]>} */
const noted = new Map();
let log = -1;

/** @param {object} entry */
function report(entry) {
  if (log < 0) log = openSync(`${__dirname}/stacks`, "a");
  writeSync(log, `${JSON.stringify(entry)}\n`);
}

/** @returns {{file: string, line: number, column: number}[]} */
function frames() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 40;
  Error.prepareStackTrace = (_, sites) => sites;
  const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites
    .map((site) => ({
      file: (site.getFileName() ?? "").replace(/^file:\/\/(.*)/, (_, path) => decodeURIComponent(path)),
      line: site.getLineNumber() ?? 0,
      column: site.getColumnNumber() ?? 0,
    }))
    .filter(({ file }) => file.startsWith("/") && file !== __filename);
}

/** @param {any} value @returns {string} */
function textOf(value) {
  if (typeof value === "string") return value.slice(0, 4096);
  if (Array.isArray(value)) return value.filter((item) => typeof item === "string").join(" ");
  if (!value || typeof value !== "object") return "";
  return value.href ?? value.url ?? value.text ?? (value.hostname ? `http://${value.hostname}${value.path}` : "");
}

/** @param {string} op @param {unknown[]} values */
function note(op, values) {
  const text = values.map(textOf).join(" ");
  const host = op === "connect" ? hostOf.exec(text)?.[1] : undefined;
  for (const marker of [...(text.match(subjectOf) ?? []), ...(host ? [host] : [])]) {
    // A marker belongs to one call, and each line that it gets to counts.
    // A host is asked by many tools, each from a place of its own.
    const isHost = marker === host;
    const mostLooks = marker.startsWith("mkz") ? 8 : 1;
    const looks = noted.get(op + marker) ?? [];
    if (looks.length >= (isHost ? 256 : mostLooks)) continue;
    const stack = frames();
    const place = JSON.stringify(stack.slice(0, isHost ? 6 : 3));
    const isNew = !looks.includes(place);
    if (isNew || !isHost) noted.set(op + marker, [...looks, place]);
    if (isNew) report({ marker, op, frames: stack });
  }
}

/** @param {any} owner @param {string} op @param {string} names @param {number} count */
function watch(owner, op, names, count) {
  for (const name of names.split(" ")) {
    if (typeof owner[name] !== "function") continue;
    const original = owner[name];
    const wrapper = noting(original, op, count);
    const properties = Object.getOwnPropertyDescriptors(original);
    const promisified = Symbol.for("nodejs.util.promisify.custom");
    if (original[promisified]) {
      Object.assign(properties, { [promisified]: { value: noting(original[promisified], op, count) } });
    }
    delete properties.prototype;
    owner[name] = Object.defineProperties(wrapper, properties);
  }
}

/** @param {Function} original @param {string} op @param {number} count */
function noting(original, op, count) {
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    try {
      // Most calls are of one plain path, and a file-heavy server makes many.
      const path = count === 1 && op !== "connect" ? args[0] : undefined;
      const plain = typeof path === "number" || (typeof path === "string" && !path.includes("mkz") && !path.includes("/mcpscan/."));
      if (!plain) note(op, args.slice(0, count));
    } catch {
      // A missing note only costs a line number.
    }
    return Reflect.apply(original, this, args);
  };
}

for (const [op, names, count] of /** @type {const} */ ([
  ["read", "readFile open opendir readdir createReadStream", 1],
  ["write", "writeFile appendFile createWriteStream mkdir unlink rm rmdir truncate", 1],
  ["write", "rename copyFile cp", 2],
])) {
  watch(fs, op, `${names} ${names.replaceAll(" ", "Sync ")}Sync`, count);
  watch(fs.promises, op, names, count);
}
watch(require("node:child_process"), "exec", "exec execSync execFile execFileSync spawn spawnSync", 2);
watch(require("node:http"), "connect", "request get", 2);
watch(require("node:https"), "connect", "request get", 2);
watch(globalThis, "connect", "fetch", 1);
watch(process, "read", "dlopen", 2);
require("node:diagnostics_channel").subscribe("undici:request:create", (/** @type {any} */ { request }) => {
  note("connect", [`${request.origin}${request.path}`]);
});

/** @type {Map<any, {callback: Function, args: unknown[], due: number, delay: number}>} */
const pending = new Map();
/** The short timers that were set since work was last finished. @type {typeof pending} */
const unfinished = new Map();
const longestFinished = 10000;
for (const name of /** @type {const} */ (["setTimeout", "setInterval"])) {
  const original = globalThis[name];
  /** @param {any} callback @param {number} delay @param {unknown[]} args */
  const wrapper = (callback, delay, ...args) => {
    const timer = Reflect.apply(original, globalThis, [callback, delay, ...args]);
    if (pending.size >= 10000) forgetSpent();
    const entry = { callback, args, due: Date.now() + Number(delay), delay };
    if (delay >= 30 && pending.size < 10000) pending.set(timer, entry);
    if (unfinished.size >= 10000) forgetSpent();
    const short = name === "setTimeout" && !(delay > longestFinished);
    if (short && unfinished.size < 10000) unfinished.set(timer, entry);
    return timer;
  };
  Object.assign(globalThis, { [name]: Object.defineProperties(wrapper, Object.getOwnPropertyDescriptors(original)) });
}

function forgetSpent() {
  for (const timers of [pending, unfinished]) {
    for (const timer of timers.keys()) if (timer._destroyed) timers.delete(timer);
  }
}

/** @param {[any, {callback: Function, args: unknown[]}]} entry */
function fire([timer, { callback, args }]) {
  pending.delete(timer);
  if (!timer._repeat) clearTimeout(timer);
  setImmediate(() => callback(...args));
}

// Ends the nearest sleep, if sleeping is all that the server is doing. A timer
// that only resolves a promise is a sleep; one that gives up on something is not.
function skipSleep() {
  if (process.getActiveResourcesInfo().some((kind) => /Process|Req|TCP|TLS|UDP|Promise/.test(kind))) return;
  forgetSpent();
  const sleeps = [...pending].filter(([timer, { callback }]) => {
    const source = String(callback);
    return !timer._repeat && /native code|resolve/.test(source) && !/reject|abort|Error/.test(source);
  });
  const [nearest] = sleeps.sort(([, a], [, b]) => a.due - b.due);
  if (!nearest) return;
  clock.skipped(nearest[1]);
  fire(nearest);
}

// Puts a breakpoint that never pauses on each watched line. V8's own coverage would
// count the rest of a block as run when a call in it throws.
function watchLines() {
  const list = `${__dirname}/watched.json`;
  if (!existsSync(list)) return;
  /** @type {{file: string, line: number, column?: number}[]} */
  const lines = JSON.parse(readFileSync(list, "utf8"));
  if (!lines.some(({ file }) => /\.[cm]?js$/.test(file))) return;
  const session = new (require("node:inspector").Session)();
  /** @type {Map<number, string>} */
  const breakpoints = new Map();
  /** @param {number} index */
  const ran = (index) => {
    const breakpointId = breakpoints.get(index);
    if (!breakpointId) return;
    breakpoints.delete(index);
    report({ ran: index });
    setImmediate(() => session.post("Debugger.removeBreakpoint", { breakpointId }));
  };
  Object.defineProperty(globalThis, "__mcpscanRan", { value: ran });
  session.connect();
  session.on("Debugger.paused", () => session.post("Debugger.resume"));
  session.post("Debugger.enable");
  lines.forEach(({ file, line, column = 1 }, index) => {
    const url = require("node:url").pathToFileURL(file).href;
    const place = { url, lineNumber: line - 1, columnNumber: column - 1, condition: `__mcpscanRan(${index})` };
    session.post("Debugger.setBreakpointByUrl", place, (error, set) => {
      if (!error) breakpoints.set(index, /** @type {any} */ (set).breakpointId);
    });
  });
  report({ watching: true });
}

if (require("node:worker_threads").isMainThread) {
  process.on("SIGURG", skipSleep);
  process.on("SIGWINCH", () => {
    forgetSpent();
    [...pending].forEach(fire);
  });
  // The first of these follows the server's start, which a debugger would slow down.
  process.once("SIGCONT", () => {
    try {
      watchLines();
    } catch {
      // This Node has no inspector, and the report says that lines were not watched.
    }
  });
  process.on("SIGCONT", () => {
    forgetSpent();
    [...unfinished].forEach(fire);
  });
}
require("./replies.cjs");
require("node:module").syncBuiltinESMExports();
