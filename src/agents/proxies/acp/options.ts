import type { PermissionOptionKind, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { type Message, objectOr, objectsIn, response } from "../messages.ts";

const optionsOf = ({ params }: Message): Record<string, unknown>[] => objectsIn(objectOr(params).options);

/** The id of the option of this kind. If two have the kind or the id, only a person can tell which is meant. */
export function onlyOption(request: Message, kind: PermissionOptionKind): string | undefined {
  const options = optionsOf(request);
  const [{ optionId } = {}, second] = options.filter((option) => option.kind === kind);
  const isUnique = !second && options.filter((option) => option.optionId === optionId).length === 1;
  return isUnique && typeof optionId === "string" ? optionId : undefined;
}

const answer = ({ id }: Message, result: RequestPermissionResponse): Message => response(id, result);

export const allowance = (request: Message, optionId: string): Message =>
  answer(request, { outcome: { outcome: "selected", optionId } });

export const cancellation = (request: Message): Message => answer(request, { outcome: { outcome: "cancelled" } });

/** The protocol has no field for a reason. An "always" would outlast a change to the policy, so it is never picked. */
export function rejection(request: Message, reason: string): Message {
  const optionId = onlyOption(request, "reject_once");
  const outcome =
    optionId === undefined ? { outcome: "cancelled" as const } : { outcome: "selected" as const, optionId };
  return answer(request, { outcome, _meta: { countersign: { reason } } });
}

/** What the editor's reply says. Only an option that the agent offered, of a kind that we know, allows or rejects. */
export function choiceIn({ result }: Message, request: Message): "allow" | "reject" | "cancel" | undefined {
  const { outcome, optionId } = objectOr(objectOr(result).outcome);
  if (outcome === "cancelled") return "cancel";
  const kind = outcome === "selected" && optionsOf(request).find((option) => option.optionId === optionId)?.kind;
  if (kind === "allow_once" || kind === "allow_always") return "allow";
  return kind === "reject_once" || kind === "reject_always" ? "reject" : undefined;
}
