#!/usr/bin/env node
// Nothing is imported before the check, so that an older Node gets this message and no syntax error.
if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(
    `Countersign needs Node 24 or later, and this is ${process.versions.node}.\n` +
      "Install it from https://nodejs.org, or borrow one: npx --yes --package=node@24 -- countersign --help",
  );
  process.exit(2);
}

const { run } = await import("./program.ts");
await run(process.argv);
