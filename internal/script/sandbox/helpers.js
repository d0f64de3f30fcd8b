// The globals that a script has beside the language's own: the parts of browsers and of Node
// that models reach for. None of them leads out of the process.

/**
 * @typedef {object} Host
 * @property {object} tools
 * @property {(line: string) => void} print
 * @property {(milliseconds: number) => Promise<void>} sleep
 * @property {(text: string) => unknown} parse Keeps long integers; gives undefined for bad JSON.
 * @property {(promise: Promise<unknown>) => unknown} settled
 * @property {() => void} rounded Warns that a returned integer has lost digits.
 * @property {(text: string, encoding: string) => ArrayBuffer} toBytes
 * @property {(bytes: Uint8Array, encoding: string) => string} toText
 */

(/** @param {Host} host */ function install(host) {
  const { parse, stringify } = JSON;
  const { rawJSON } = /** @type {JSON & {rawJSON(text: string): object}} */ (JSON);

  // An integer too long for a number is a BigInt, and is written with all its digits.
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return rawJSON(String(this));
    },
  });
  JSON.parse = (text, reviver) => {
    const value = reviver ? undefined : host.parse(String(text));
    return value === undefined ? parse(text, reviver) : value;
  };

  // Otherwise a forgotten await would send "[object Promise]" as an id or a title.
  Object.defineProperty(Promise.prototype, "toString", {
    value() {
      throw new TypeError("a promise was used as text; await it first");
    },
  });

  // Without Intl, the engine takes a locale for a radix.
  Number.prototype.toLocaleString = function () {
    return String(this);
  };

  /**
   * Reports whether a value is an iterator, such as that of map.keys().
   * @param {unknown} value
   */
  function isIterator(value) {
    return typeof value === "object" && value !== null && Symbol.iterator in value && "next" in value;
  }

  /**
   * Gives a plain value for each that JSON.stringify would write as {}.
   * @param {string} _key
   * @param {unknown} value
   * @returns {unknown}
   */
  function plain(_key, value) {
    if (value instanceof Promise) return plain(_key, host.settled(value));
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || isIterator(value)) return [.../** @type {Iterable<unknown>} */ (value)];
    if (value instanceof Error) return { message: value.message, .../** @type {object} */ (value) };
    return value;
  }

  /**
   * From 1e21 up a number is written with an exponent, and so does not pass for an integer.
   * @param {number} value
   */
  function isRounded(value) {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
  }

  /**
   * Refuses the numbers that JSON would get wrong, in a call's arguments: NaN and Infinity, which it
   * would send as null, and an integer that has lost digits.
   * @param {string} key
   * @param {unknown} value
   * @returns {unknown}
   */
  function exact(key, value) {
    if (typeof value !== "number") return plain(key, value);
    if (!Number.isFinite(value)) throw new TypeError(`${key || "the value"} is ${value}`);
    if (isRounded(value)) {
      throw new TypeError(`${key || "the value"} has lost digits; write a long integer as a BigInt, such as 123n`);
    }
    return value;
  }

  /**
   * Shows those numbers for what they are, in a result: NaN and Infinity become strings, and a rounded
   * integer gets a warning. Refusing them would fail a script whose writes are done.
   * @param {string} key
   * @param {unknown} value
   * @returns {unknown}
   */
  function shown(key, value) {
    const given = plain(key, value);
    if (typeof given !== "number") return given;
    if (!Number.isFinite(given)) return String(given);
    if (isRounded(given)) host.rounded();
    return given;
  }

  /** @param {unknown[]} values */
  function log(...values) {
    const texts = values.map((value) => {
      if (value instanceof Promise) return "[a promise; await it]";
      return typeof value === "object" ? stringify(value, plain) : String(value);
    });
    host.print(texts.join(" "));
  }

  class Buffer extends Uint8Array {
    /**
     * Anything but text or bytes is refused, since it would give an empty or a wrong file.
     * @param {unknown} source
     * @param {unknown} encoding
     */
    static from(source, encoding = "utf8") {
      if (typeof source === "string") return new Buffer(host.toBytes(source, String(encoding)));
      if (source instanceof ArrayBuffer) return new Buffer(source);
      if (source instanceof Uint8Array) return new Buffer(source);
      if (Array.isArray(source) && source.every(Number.isInteger)) return new Buffer(source);
      throw new TypeError(`text or bytes are needed, not ${source === null ? "null" : typeof source}; for data, use JSON.stringify first`);
    }

    toString(encoding = "utf8") {
      return host.toText(this, encoding);
    }
  }

  /** @type {Set<object>} */
  const timers = new Set();

  Object.assign(globalThis, {
    tools: host.tools,
    console: { log, info: log, warn: log, error: log, debug: log },
    Buffer,
    toBase64: (/** @type {string} */ text) => Buffer.from(text).toString("base64"),
    fromBase64: (/** @type {string} */ text) => Buffer.from(text, "base64").toString(),
    btoa: (/** @type {string} */ text) => Buffer.from(text, "latin1").toString("base64"),
    atob: (/** @type {string} */ text) => Buffer.from(text, "base64").toString("latin1"),
    TextEncoder: class {
      encode(text = "") {
        return Buffer.from(text);
      }
    },
    TextDecoder: class {
      constructor(encoding = "utf8") {
        this.encoding = encoding;
      }

      /** @param {Uint8Array} bytes */
      decode(bytes) {
        return host.toText(new Uint8Array(bytes), this.encoding);
      }
    },
    structuredClone: (/** @type {unknown} */ value) => JSON.parse(stringify(value)),
    /**
     * @param {() => void} callback
     * @param {number} milliseconds
     */
    setTimeout(callback, milliseconds = 0) {
      const timer = {};
      timers.add(timer);
      host.sleep(milliseconds).then(() => timers.delete(timer) && callback());
      return timer;
    },
    clearTimeout: (/** @type {object} */ timer) => timers.delete(timer),
  });

  return {
    encodeArguments: (/** @type {unknown} */ value) => stringify(value, exact),
    encodeResult: (/** @type {unknown} */ value) => stringify(value, shown),
    hasTimers: () => timers.size > 0,
  };
});
