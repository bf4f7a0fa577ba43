import { expect, test } from "vitest";
import { runOf } from "../../src/sources/openclaw/run-results.ts";

const DENIED = "Exec denied (gateway id=a1, SYSTEM_RUN_DENIED: approval cwd changed before execution): cat s3cret";
const onNode = (details) =>
  `Node command was denied before execution on n1.\n\nCommand:\necho SYSTEM_RUN_DENIED: secret\n\nDetails: ${details}`;

test.each([
  [DENIED, "approval cwd changed before execution"],
  ["Exec denied (gateway id=a1, spawn-failed): echo SYSTEM_RUN_DENIED: secret", "the gateway refused it"],
  [onNode("SYSTEM_RUN_DENIED: allowlist miss"), "allowlist miss"],
  [onNode("no"), "the node refused it"],
])("a refusal keeps the gateway's reason and nothing of the command (%#)", (text, reason) => {
  expect(runOf({ text, isError: true, exitCode: null }, { id: "a1", isOnNode: true })).toEqual({
    state: "refused",
    reason,
  });
});

test.each([
  [{ text: DENIED, isError: true, exitCode: 1 }, { exitCode: 1 }],
  [{ text: `${DENIED}\n\n(Command exited with code 1)`, isError: true }, { exitCode: 1 }],
  [
    { text: DENIED, isError: false },
    { exitCode: 0, noExitCode: true },
  ],
  [
    { text: DENIED.replace("a1", "a2"), isError: true },
    { exitCode: 1, noExitCode: true },
  ],
  [
    { text: "done\n(Command exited with code 0)", isError: true },
    { exitCode: 1, noExitCode: true },
  ],
  [
    { text: onNode("SYSTEM_RUN_DENIED: its own output"), isError: true },
    { exitCode: 1, noExitCode: true },
  ],
  [{ text: "Command still running (session x, pid 1). Use process it", isError: false, exitCode: 0 }, { exitCode: 0 }],
])("output that imitates the gateway does not hide that the command ran (%#)", (result, how) => {
  expect(runOf(result, { id: "a1", isOnNode: false })).toEqual({ state: "finished", ...how });
});
