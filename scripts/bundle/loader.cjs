// Runs the chunks of bitloom.js, from the code that V8 compiled when the package was built, if this Node can use it.
'use strict';
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { isBuiltin } = require('node:module');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');
const { getEnvironmentData, isMainThread } = require('node:worker_threads');

/** Native addons, which load several times sooner by `require`. Other packages are imported, as users import them. */
const REQUIRED = new Set(['@node-rs/crc32', 'lz4-napi', 'snappy']);

const filename = join(__dirname, 'bitloom.js');
const thread = isMainThread ? 'main' : 'worker';
const compiledPath = join(__dirname, `${thread}-${process.version}-${process.platform}-${process.arch}.compiled`);
const cachedData = existsSync(compiledPath) ? readFileSync(compiledPath) : undefined;
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
const chunks = script.runInThisContext()(evaluate, importLazily, pathToFileURL(filename).href, require);
const modules = new Map();

/** The exports of a chunk or a package. Any package that must be imported has been by now. */
function evaluate(name) {
  if (!modules.has(name)) modules.set(name, name in chunks ? chunks[name].run() : withDefault(require(name)));
  return modules.get(name);
}

function withDefault(exports) {
  return Object.create(exports, { default: { value: exports } });
}

async function importLazily(name) {
  const needed = new Set([name]);
  for (const each of needed) {
    if (modules.has(each) || isBuiltin(each) || REQUIRED.has(each)) continue;
    if (each in chunks) for (const imported of chunks[each].imports) needed.add(imported);
    else modules.set(each, await import(each));
  }
  return evaluate(name);
}

/** Keeps every function that has run so far in compiled form. */
function keepCompiled() {
  const temporary = `${compiledPath}.${process.pid}`;
  writeFileSync(temporary, script.createCachedData());
  renameSync(temporary, compiledPath);
}

if (getEnvironmentData('bitloom rehearsal')) process.on('exit', keepCompiled);

module.exports = { evaluate, keepCompiled, isCompiled: script.cachedDataRejected === false };
