import { z } from "../../src/channel/index.ts";

export const CHANNEL_ID = "msteams";

/** Teams may send null for a missing field, where the SDK's types expect undefined. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);
const withId = z.object({ id: z.string().min(1) });
const mention = z.object({ type: z.literal("mention"), text: z.string().min(1), mentioned: withId });
const quote = z.object({ type: z.literal("quotedReply"), quotedReply: z.object({ messageId: z.string().min(1) }) });
const knownEntity = z.union([mention, quote]);

const activity = z.object({
  type: z.string(),
  id: optionalText,
  name: optionalText,
  channelId: z.string(),
  serviceUrl: z.string(),
  from: withId.extend({ name: optionalText, aadObjectId: optionalText, role: optionalText }),
  recipient: withId,
  conversation: withId.extend({ tenantId: optionalText }),
  channelData: z.object({ tenant: withId.nullish() }).nullish(),
  replyToId: optionalText,
  text: optionalText,
  entities: z
    .array(z.unknown())
    .nullish()
    .transform((entities) => entities?.flatMap((entity) => knownEntity.safeParse(entity).data ?? [])),
  attachments: z.array(z.unknown()).nullish(),
  value: z.unknown().optional(),
});

export type ValidActivity = z.output<typeof activity>;

/** The fields that the adapter uses, or undefined if the body is not an activity. The SDK validates nothing. */
export function validActivity(body: Buffer): ValidActivity | undefined {
  try {
    return activity.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}

/** An activity names its tenant in up to two places. */
export function isFromTenant({ conversation, channelData }: ValidActivity, tenantId: string): boolean {
  const named = [conversation.tenantId, channelData?.tenant?.id].filter((id) => typeof id === "string");
  return named.length > 0 && named.every((id) => id.toLowerCase() === tenantId);
}
