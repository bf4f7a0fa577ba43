import { z } from "zod";
import type { Actor } from "../../model/actor.ts";
import { ASK, SECURITY } from "../../policy/knobs.ts";
import type { GatewayHosts, LayeredSetting, RemoteChange, RemotePolicy } from "../../policy/remote/types.ts";
import { scopeEditInput } from "../scope-edit-input.ts";

const text = z.string();
const name = text.trim().min(1).max(512);
const time = z.iso.datetime();

export const hostQuery = z.strictObject({
  gateway: name.optional().describe("Default: the only gateway, or the one that has the node"),
  node: name.optional().describe("A node's name or id. Default: the gateway itself"),
});

const hash = text.optional().describe("The hash that was read. If the rules have changed since, nothing is saved");
export const policyEdits = z.strictObject({ edits: z.array(scopeEditInput).min(1).max(1000), hash });
export const policyReplacement = z.strictObject({ file: z.looseObject({}), hash });

const node = z.strictObject({ id: text, name: text, connected: z.boolean(), offersPolicy: z.boolean() });

function layered<T>(value: z.ZodType<T>): z.ZodType<LayeredSetting<T>> {
  const setting = z.strictObject({ value, from: text });
  return z.strictObject({ requested: setting.nullable(), host: setting.nullable(), effective: setting });
}

interface Replies {
  Hosts: z.ZodType<{ items: GatewayHosts[] }>;
  HostPolicy: z.ZodType<RemotePolicy>;
  HostChange: z.ZodType<RemoteChange>;
}

/** For the OpenAPI document. */
export function hostReplies(actor: z.ZodType<Actor>): Replies {
  const policy = z.strictObject({
    host: z.strictObject({ gateway: text, node: node.nullable(), title: text }),
    editable: z.boolean(),
    hash: text,
    file: z.looseObject({ version: z.literal(1) }),
    agents: z.array(
      z.strictObject({
        agentId: text,
        security: layered(z.enum(SECURITY)),
        ask: layered(z.enum(ASK)),
        askFallback: layered(z.enum(SECURITY)),
        autoAllowSkills: layered(z.boolean()),
      }),
    ),
    always: z.array(
      z.strictObject({
        id: text,
        type: z.enum(["command", "tool", "cron"]),
        agentId: text,
        subject: text,
        cwd: text.nullable(),
        job: text.nullable(),
        approval: z
          .strictObject({ id: text, shortId: text, at: time, givenBy: z.array(actor), names: z.array(text) })
          .nullable(),
        lastUsedAt: time.nullable(),
        expiresAt: time.nullable(),
      }),
    ),
    skillPrograms: z.array(text).nullable(),
  });
  const gateway = z.strictObject({ gateway: text, nodes: z.array(node), error: text.nullable() });
  return {
    Hosts: z.strictObject({ items: z.array(gateway) }),
    HostPolicy: policy,
    HostChange: z.strictObject({ changes: z.array(text), warnings: z.array(text), policy }),
  };
}
