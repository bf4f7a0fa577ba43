import { expect, test } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { pendingFor } from "../../src/core/chat/pending.ts";
import { configure } from "../../src/platforms.ts";
import { openStore, placeOf } from "../store/opened.ts";

test("a person's requests are listed, nearest deadline first, however many others are due sooner", async () => {
  const store = await openStore(placeOf());
  const telegram = { botToken: "123456:abcdef", execApprovals: { approvers: ["7"], agentFilter: ["mine"] } };
  // A reminder puts a request's next timer ahead of those of requests that expire sooner.
  const rules = [{ name: "slow", match: { command: "^slow" }, remindAfter: "2m" }];
  const config = await configure({ path: "none", content: { channels: { telegram }, rules } });
  const core = { store, config, hasOperator: () => true };
  const raiseMany = (count, command, agentId, minutes) =>
    Array.from({ length: count }, () =>
      raise(core, { kind: "exec", command, agentId, timeoutMs: minutes * 60_000 }, { requester: "agent" }),
    );
  await Promise.all([
    ...raiseMany(1100, "other", "theirs", 1),
    ...raiseMany(60, "slow", "mine", 50),
    ...raiseMany(2, "soon", "mine", 10),
  ]);

  const member = {
    account: config.accounts[0],
    sender: { id: "7", human: true },
    conversation: { id: "7", direct: true },
  };
  const commands = (await pendingFor(core, member)).map(({ request }) => request.command);
  expect(commands).toEqual(["soon", "soon", ...Array(23).fill("slow")]);
});
