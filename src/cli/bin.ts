#!/usr/bin/env node
// Nothing is imported before the check, so that an older Node gets this message and no syntax error.
if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(
    `Countersign needs Node 24 or later, and this is ${process.versions.node}.\n` +
      "Install it from https://nodejs.org, or run it through npx: npx --yes --package=node@24 -- countersign --help",
  );
  process.exit(2);
}

/** An agent waits for its hook at every prompt, so the hook is loaded without the rest of the CLI. */
function loadHook(): Promise<typeof import("../agents/hooks/answer.ts")> {
  // The compile cache goes in the state folder, because other users can write to Node's default, the temp folder.
  const state = process.env.COUNTERSIGN_STATE_DIR || `${process.getBuiltinModule("node:os").homedir()}/.countersign`;
  if (process.getBuiltinModule("node:fs").existsSync(state)) {
    process.getBuiltinModule("node:module").enableCompileCache(`${state}/compile-cache`);
  }
  return import("../agents/hooks/answer.ts");
}

const hook = process.argv[2] === "hook" ? await loadHook() : undefined;
const call = hook?.readHookCall(process.argv.slice(3));
if (hook && call) {
  await hook.answerHook(call.dialect, call.options);
} else {
  const { run } = await import("./program.ts");
  await run(process.argv);
}
