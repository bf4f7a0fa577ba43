import { expect, test } from "vitest";
import { lintApprovals } from "../../src/agents/policy-files/approvals-lint.ts";
import { startDesk } from "./desk.ts";

test.for([
  ["mcp__github__*", "mcp__github__get_issue"],
  ["WebFetch", "WebFetch"],
])("an entry %s with no kind allows nothing, and the lint and the card say why", async ([pattern, tool]) => {
  const allowlist = [{ pattern }];
  const [finding] = lintApprovals({ version: 1, agents: { "*": { allowlist } } });
  expect(finding.message).toContain('"kind":"tool"');

  const { host, card } = await startDesk({ allowlist });
  const event = { hook_event_name: "PermissionRequest", cwd: host.at("work"), tool_name: tool, tool_input: {} };
  const answer = host.run(["hook", "claude-code"], { input: JSON.stringify(event) });
  const shown = await card();
  expect(shown.text).toContain(`The allowlist entry ${pattern} is taken for a program`);
  await shown.press("deny");
  expect((await answer).stdout).toContain('"deny"');
});
