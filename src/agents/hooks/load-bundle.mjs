// The build puts this in the place of answer.js. It loads the hook's bundles with a code cache that is saved after a
// run. Node's own cache is saved before it, so it lacks the functions, and compiling those is much of a call's time.

const { readFileSync, renameSync, statSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { createRequire, getCompileCacheDir, isBuiltin } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

/** A run adds the functions that it called, and the first few runs call nearly all that later ones will. */
const MAX_SAVES = 3;
/** A cache starts with the number of its saves in one byte, and then the version of its bundle. */
const HEADER_BYTES = 64;

function readCache(path, version) {
  try {
    const cache = readFileSync(path);
    if (cache.toString("latin1", 1, HEADER_BYTES) !== version) return { saves: 0 };
    return { saves: cache[0], cachedData: cache.subarray(HEADER_BYTES) };
  } catch {
    return { saves: 0 };
  }
}

function saveCache(path, version, saves, script) {
  try {
    const draft = `${path}.${process.pid}`;
    const cache = Buffer.concat([Buffer.of(saves), Buffer.from(version), script.createCachedData()]);
    writeFileSync(draft, cache, { mode: 0o600 });
    renameSync(draft, path);
  } catch {
    // Without a cache, the next call is only slower.
  }
}

function compile(name, filename) {
  const source = `(function (exports, require, __filename, __dirname) {${readFileSync(filename, "utf8")}\n})`;
  const folder = getCompileCacheDir();
  if (!folder) return new Script(source, { filename });

  // V8 compares only the length of the source.
  const { ino, ctimeMs } = statSync(filename);
  const version = `${ino} ${ctimeMs}`.padEnd(HEADER_BYTES - 1);
  const path = `${folder}/${name}.cache`;
  const { saves, cachedData } = readCache(path, version);
  const script = new Script(source, { filename, cachedData });
  const done = script.cachedDataRejected ? 0 : saves;
  if (done < MAX_SAVES) process.on("exit", () => saveCache(path, version, done + 1, script));
  return script;
}

const bundles = new Map();

function load(id) {
  if (isBuiltin(id)) return process.getBuiltinModule(id);
  if (!id.endsWith(".cjs")) return createRequire(import.meta.url)(id);
  if (!bundles.has(id)) {
    const filename = `${import.meta.dirname}/${id}`;
    bundles.set(id, {});
    compile(id, filename).runInThisContext()(bundles.get(id), load, filename, import.meta.dirname);
  }
  return bundles.get(id);
}

export const { answerHook, readHookCall } = load("./answer.cjs");
