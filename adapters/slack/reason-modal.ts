import type { types, ViewOutput } from "@slack/bolt";
import { z } from "../../src/channel/index.ts";

/** The `callback_id` of the form that asks why a request is denied. */
export const REASON_MODAL = "deny-with-reason";
const MAX_REASON_CHARS = 500;

/** The button that opened the modal. It is stored in the modal, so any replica can handle the submission. */
const press = z.object({
  token: z.string(),
  channel: z.string(),
  ts: z.string().optional(),
  threadTs: z.string().optional(),
});
export type Press = z.infer<typeof press>;

export function reasonModal(opener: Press): types.ModalView {
  const plain = (text: string): { type: "plain_text"; text: string } => ({ type: "plain_text", text });
  return {
    type: "modal",
    callback_id: REASON_MODAL,
    private_metadata: JSON.stringify(opener),
    title: plain("Deny this request"),
    submit: plain("Deny"),
    close: plain("Cancel"),
    blocks: [
      {
        type: "input",
        block_id: "reason",
        label: plain("Reason"),
        hint: plain("The agent gets it, and the card shows it."),
        element: { type: "plain_text_input", action_id: "text", max_length: MAX_REASON_CHARS, focus_on_load: true },
      },
    ],
  };
}

export function readSubmission(view: ViewOutput): { press: Press; reason?: string } {
  return {
    press: press.parse(JSON.parse(view.private_metadata)),
    reason: view.state.values.reason?.text?.value?.trim() || undefined,
  };
}
