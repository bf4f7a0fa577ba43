import { type Approval, isOpen, ruleAdmits } from "../../model/approval.ts";
import { pendingOfAgent } from "../../store/approvals.ts";
import { deliveriesByApproval } from "../../store/deliveries.ts";
import { isApprover, personOf } from "../access/approvers.ts";
import type { Core } from "./core.ts";
import { type Answerer, actorOf, decide } from "./decide.ts";

export interface DenyAll {
  /** Null stands for the requests that name no agent. */
  agent: string | null;
  /** Spares the requests that were raised after this audit row. */
  through?: number;
  reason?: string;
  by: Answerer;
}

/** Leaves out what `decide` would refuse, so that the audit log gets no refusal that nobody asked for. */
async function answerable({ store, config }: Core, approvals: Approval[], by: Answerer): Promise<Approval[]> {
  const person = personOf(config, actorOf(by));
  const admitted = approvals.filter(({ rule }) => ruleAdmits(rule, person, "deny"));
  if (!("account" in by)) return admitted;
  const deliveries = await deliveriesByApproval(store.db, admitted);
  return admitted.filter((approval) => isApprover(config, approval, deliveries.get(approval.id) ?? [], by));
}

/** How many of an agent's requests this person could still deny. */
export async function countWaiting(core: Core, { agent, by }: Pick<DenyAll, "agent" | "by">): Promise<number> {
  let waiting = 0;
  for await (const page of pendingOfAgent(core.store.db, agent))
    waiting += (await answerable(core, page, by)).filter((each) => isOpen(each, core.store.now())).length;
  return waiting;
}

/** Denies each request that an agent has waiting and that this person may answer. Returns how many it denied. */
export async function denyAll(core: Core, { agent, through, reason, by }: DenyAll): Promise<number> {
  let denied = 0;
  for await (const page of pendingOfAgent(core.store.db, agent, through)) {
    const results = await Promise.all(
      (await answerable(core, page, by)).map(({ id, shortId }) =>
        decide(core, { id: by.via === "button" ? shortId : id, decision: "deny", reason, by }),
      ),
    );
    denied += results.filter(({ type }) => type === "decided").length;
  }
  return denied;
}
