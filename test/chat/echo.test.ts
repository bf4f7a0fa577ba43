import { expect, test, vi } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { Inbox } from "../../src/core/chat/inbox.ts";
import { deliveriesOf } from "../../src/store/deliveries.ts";
import { openCore } from "../core.ts";

test("the echo of a card is recorded, and waits for no write once that card is known", async () => {
  const core = await openCore();
  const { store, config } = core;
  const { approval, deliveries } = await raise(core, { kind: "exec", command: "ls" }, { requester: "agent" });
  const inbox = new Inbox(core, { account: config.accounts[0] });
  const conversation = { id: "terminal", direct: true };
  const echo = (id) => inbox.receive({ type: "posted", key: deliveries[0].id, message: { conversation, id } });
  const write = vi.spyOn(store, "write");

  for (const id of ["1", "1", "2", "1", "2"]) await echo(id);
  expect((await deliveriesOf(store.db, approval.id)).map(({ messageId }) => messageId)).toEqual(["1", "2"]);
  expect(write).toHaveBeenCalledTimes(2);
});
