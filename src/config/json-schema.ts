import { z } from "zod";
import type { Adapter } from "../channel/index.ts";
import { accountKeys, channelKeys, secretRef, sections } from "./schema.ts";

type Schema = z.core.JSONSchema.JSONSchema;
type Properties = Record<string, Schema>;

function convert(schema: z.ZodType): Schema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
  return converted;
}

/** An object's keys as people write them, each with its description. */
export function propertiesOf(schema: z.ZodType): Properties {
  return (convert(schema).properties ?? {}) as Properties;
}

const closed = (properties: Properties): Schema => ({ type: "object", properties, additionalProperties: false });

/** No key is required, since an account may inherit it or be switched off. */
function channelSchema(adapter: Adapter): Schema {
  const { execApprovals, ...shared } = propertiesOf(accountKeys);
  const account: Properties = {
    ...propertiesOf(adapter.config),
    ...shared,
    ...(adapter.nativeDelivery && execApprovals && { execApprovals }),
  };
  const secret = convert(secretRef);
  for (const key of adapter.credentials) {
    const description = [account[key]?.description, secret.description].filter(Boolean).join(". ");
    account[key] = { ...secret, description };
  }
  const { accounts, ...own } = propertiesOf(channelKeys);
  const named = { ...accounts, additionalProperties: closed(account) };
  return { title: adapter.title, ...closed({ ...account, ...own, accounts: named }) };
}

/** What editors check a config against. It knows each key's form; only loading checks how the keys fit together. */
export function configJsonSchema(adapters: readonly Adapter[]): Schema {
  const channels: Schema = {
    type: "object",
    properties: Object.fromEntries(adapters.map((adapter) => [adapter.name, channelSchema(adapter)])),
    additionalProperties: { type: "object", properties: propertiesOf(channelKeys), required: ["package"] },
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Countersign config",
    ...closed({ ...propertiesOf(z.object(sections)), channels }),
  };
}
