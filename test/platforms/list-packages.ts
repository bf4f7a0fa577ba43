// For `node --import`: names each package on standard error when the process first loads a file of it.
import { registerHooks } from "node:module";

const seen = new Set();

registerHooks({
  resolve(specifier, context, next) {
    const resolved = next(specifier, context);
    const name = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(resolved.url)?.[1];
    if (name && !seen.has(name)) process.stderr.write(`loaded ${name}\n`);
    seen.add(name);
    return resolved;
  },
});
