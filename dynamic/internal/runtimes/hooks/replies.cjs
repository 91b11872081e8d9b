// @ts-check
// Preloaded into a scanned Node server. When the scan tags a JSON document, this
// notes what the server reads of it, with the source around each read, and what
// a validator says of it. The notes only shape the next answer.
"use strict";

const { openSync, readFileSync, writeSync } = require("node:fs");

const { parse, stringify } = JSON;
const tagOf = /^[[{](\t{4}[ \t]{24})/;
const maxNotes = 2000;
/** The lines of each file in which a read was made. @type {Map<string, string[]>} */
const sources = new Map();
let log = -1;
// This is set while a validator's errors may be about a tagged document.
let justRead = false;

/** @param {object} note */
function write(note) {
  if (log < 0) log = openSync(`${__dirname}/reads`, "a");
  writeSync(log, `${stringify(note)}\n`);
}

/** @returns {NodeJS.CallSite | undefined} */
function reader() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 6;
  Error.prepareStackTrace = (_, sites) => sites;
  const sites = /** @type {NodeJS.CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites.find((site) => site.getFileName() !== __filename);
}

/** Returns the source on either side of the key, if the read spells it out. @param {string} key */
function sourceAround(key) {
  const site = reader();
  const file = (site?.getFileName() ?? "").replace(/^file:\/\/(.*)/, (_, path) => decodeURIComponent(path));
  if (!site || !file.startsWith("/")) return {};
  const lines = sources.get(file) ?? readFileSync(file, "utf8").split("\n");
  sources.set(file, lines);
  const row = (site.getLineNumber() ?? 1) - 1;
  const column = (site.getColumnNumber() ?? 1) - 1;
  const line = lines[row] ?? "";
  // The position is that of the key or of the sign before it, and that of a call is its method's.
  const offset = line.slice(column, column + key.length + 4).indexOf(key);
  const start = offset < 0 ? line.lastIndexOf(key, column) : column + offset;
  const end = start + key.length;
  const isWord = !/[\w$]/.test(line.charAt(start - 1) + line.charAt(end));
  const isVariable = line.charAt(start - 1) === "[" && !/^\d/.test(key);
  if (start < 0 || column - end > 4) return {};
  if (!isWord || isVariable) return {};
  const below = lines.slice(row + 1, row + 12).map((text) => text.slice(0, 600));
  return {
    before: `${(lines[row - 1] ?? "").slice(-100)}\n${line.slice(Math.max(start - 100, 0), start)}`.slice(-100),
    after: [line.slice(end, end + 600), ...below].join("\n").slice(0, 600),
  };
}

function markRead() {
  if (!justRead) setImmediate(() => (justRead = false));
  justRead = true;
}

/** @param {string} tag @param {object} document */
function watched(tag, document) {
  const noted = new Set();
  /** @type {WeakMap<object, object>} */
  const proxies = new WeakMap();

  /** @param {string[]} path @param {boolean} missing */
  function note(path, missing) {
    const around = sourceAround(path[path.length - 1]);
    const name = stringify([path, around.before]);
    if (noted.has(name) || !(missing || around.before)) return;
    noted.add(name);
    write({ tag, path, missing, ...around });
  }

  /** @param {any} value @param {string[]} path @returns {any} */
  function wrap(value, path) {
    if (!value || typeof value !== "object") return value;
    const proxy = proxies.get(value) ?? new Proxy(value, { get: (target, key) => get(target, key, path) });
    proxies.set(value, proxy).set(proxy, proxy);
    return proxy;
  }

  /** @param {any} target @param {string | symbol} key @param {string[]} path */
  function get(target, key, path) {
    const value = target[key];
    const own = Object.getOwnPropertyDescriptor(target, key);
    const whole = [...path, typeof key === "symbol" ? String(key.description) : key];
    const isNoted = own !== undefined || !(key in target || key === Symbol.toStringTag);
    markRead();
    try {
      if (isNoted && noted.size < maxNotes) note(whole, !own);
    } catch {
      // A missing note only leaves the answer as it was.
    }
    // A proxy must give a frozen object's values as they are.
    return own?.writable ? wrap(value, whole) : value;
  }

  markRead();
  return wrap(document, []);
}

// A server may keep a validator's findings to itself, so its errors are seen as they are
// made. Zod 3 sets the prototype of its error, and zod 4 defines its issues.
let watchesErrors = false;
function watchErrors() {
  watchesErrors = true;
  const { defineProperty, setPrototypeOf } = Object;
  Object.setPrototypeOf = (value, prototype) => {
    noteError(value);
    return setPrototypeOf(value, prototype);
  };
  Object.defineProperty = (value, name, descriptor) => {
    if (name === "issues") noteError(value);
    return defineProperty(value, name, descriptor);
  };
}

/** Notes the error's issues, once its constructor has set them. @param {any} error */
function noteError(error) {
  if (!justRead || !(error instanceof Error)) return;
  queueMicrotask(() => {
    try {
      const { issues } = /** @type {any} */ (error);
      if (!Array.isArray(issues)) return;
      justRead = false;
      write({ issues: issues.slice(0, 200) });
    } catch {
      // A missing note only leaves the answer as it was.
    }
  });
}

JSON.parse = function (text, reviver) {
  const document = parse(text, reviver);
  // A program's output may come as bytes.
  const start = Buffer.isBuffer(text) ? text.toString("latin1", 0, 32) : text;
  const tag = typeof start === "string" && start[1] === "\t" ? tagOf.exec(start)?.[1] : undefined;
  if (!tag) return document;
  if (!watchesErrors) watchErrors();
  return watched(tag, document);
};
