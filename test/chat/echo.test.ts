import { expect, test, vi } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { RefusalLog } from "../../src/core/audit/refusals.ts";
import { Inbox } from "../../src/core/chat/inbox.ts";
import { configure } from "../../src/platforms.ts";
import { deliveriesOf } from "../../src/store/deliveries.ts";
import { openStore, placeOf } from "../store/opened.ts";

test("the echo of a card is recorded, and waits for no write once that card is known", async () => {
  const store = await openStore(placeOf());
  const config = await configure({ path: "none", content: {} });
  const core = { store, config, refusals: new RefusalLog() };
  const { approval, deliveries } = await raise(core, { kind: "exec", command: "ls" }, { requester: "agent" });
  const inbox = new Inbox(core, { account: config.accounts[0] });
  const conversation = { id: "terminal", direct: true };
  const echo = (id) => inbox.receive({ type: "posted", key: deliveries[0].id, message: { conversation, id } });
  const write = vi.spyOn(store, "write");

  for (const id of ["1", "1", "2", "1", "2"]) await echo(id);
  expect((await deliveriesOf(store.db, approval.id)).map(({ messageId }) => messageId)).toEqual(["1", "2"]);
  expect(write).toHaveBeenCalledTimes(2);
});
