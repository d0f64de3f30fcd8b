#!/usr/bin/env node
// Starts this platform's build of toolgate with the packed profile. Stdout is the protocol's alone.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";

/**
 * @typedef {object} Manifest
 * @property {string} name
 * @property {Record<string, string>} optionalDependencies
 * @property {{sources: string[], flags: string[]}} toolgate
 */

const load = createRequire(import.meta.url);
/** @type {Manifest} */
const manifest = load("./package.json");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`${manifest.name}: ${message}\n`);
  process.exit(1);
}

/** @returns {string} the path of the executable */
function findBuild() {
  const platform = `${process.platform}-${process.arch}`;
  const build = `${manifest.name}-${platform}`;
  if (!(build in manifest.optionalDependencies)) {
    fail(`there is no build for ${platform}; ask its publisher for one`);
  }
  try {
    return load.resolve(`${build}/toolgate${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(`the package ${build} is missing; install again without --omit=optional`);
  }
}

/**
 * @param {string} source a packed profile's path, or the name of a built-in one, which has no slash
 * @returns {string} how toolgate finds it from any folder
 */
function locate(source) {
  return source.includes("/") ? fileURLToPath(new URL(source, import.meta.url)) : source;
}

const { sources, flags } = manifest.toolgate;
const args = ["serve", ...sources.map(locate), ...flags, ...process.argv.slice(2)];
const server = spawn(findBuild(), args, { stdio: "inherit" });

for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => server.kill(signal));
}
server.on("error", (error) => fail(`the server did not start: ${error.message}`));
server.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
