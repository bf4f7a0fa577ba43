import type { Reply } from "../../channel/index.ts";
import { comeBack, goAway } from "../approvals/away.ts";
import type { Core } from "../approvals/core.ts";
import { actorOf, type ChatAnswerer } from "../approvals/decide.ts";
import { text } from "../cards/blocks.ts";
import { reply } from "./replies.ts";

/** Carries out the `away` or `back` of someone on an approver list, and gives the reply. */
export async function runAwayCommand(core: Core, name: "away" | "back", by: ChatAnswerer): Promise<Reply> {
  if (name === "back") {
    const { length } = await comeBack(core, actorOf(by));
    return reply(text(length > 0 ? "Your cards wait for their delay again." : "You were not marked as away."));
  }
  const released = await goAway(core, actorOf(by));
  const waiting = released === 1 ? " 1 delayed card is on its way." : ` ${released} delayed cards are on their way.`;
  const back = `${by.account.adapter.commandPrefixes[0]}back`;
  return reply(text(`Your cards come with no delay until you type ${back}.${released > 0 ? waiting : ""}`));
}
