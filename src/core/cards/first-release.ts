import type { Block } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import { text } from "./blocks.ts";
import { actionsOf, CLOSING_ROOM, type Platform, termFields, unanswered } from "./card.ts";

// A request that version 0.1.0 raised may have its card and parts in a chat already. It must be laid out as it was
// then, or an edit could offer Allow for text that never arrived.

export const isFromFirstRelease = ({ effects }: Approval): boolean => effects === undefined;

/** Whether that version's card, whose routine lines were longer than today's, had room for this body. */
export function leftRoom(approval: Approval, body: Block[], platform: Platform): boolean {
  const { id, shortId, kind, offered, expiresAt } = approval;
  const [first = "deny", ...others] = offered;
  return platform.fits({
    blocks: [
      { type: "heading", text: kind === "exec" ? "🔐 Run this command?" : "🔐 Allow this tool?" },
      ...body,
      ...termFields(unanswered(approval)),
      text(`Or type this${others.length > 0 ? `, or the same with ${others.join(" or ")}` : ""}:`),
      {
        type: "code",
        text: platform.commandPrefixes.map((prefix) => `${prefix}approve ${shortId} ${first}`).join("\n"),
      },
      ...CLOSING_ROOM,
    ],
    actions: actionsOf(shortId, offered),
    card: { id, shortId, kind, status: "pending", decision: null, expiresAt },
  });
}
