import { isObject } from "../../base/shape.ts";
import { propertiesOf } from "../../config/json-schema.ts";
import { sections } from "../../config/schema.ts";
import type { PlannedConfig } from "./plan.ts";

const HEADER = [
  "// Countersign's config. A running server reloads it when it changes.",
  "// `countersign doctor` checks it, and `countersign route` shows where a request would go.",
];

/** By key, with `*` for a channel's or a gateway's name. An adapter describes its own keys. */
const COMMENTS: Readonly<Record<string, string>> = {
  $schema: "Lets an editor check and complete this file",
  server: "The API and the console",
  sources: "The OpenClaw gateways whose approvals are forwarded",
  approvals: 'Forwarding: to the chat where a request began ("session"), to fixed chats ("targets"), or to both',
  commands: "Owners are the approvers on some platforms, wherever an account names none",
  channels: "The chat platforms. `countersign init --add` gives one a bot, or adds an approver",
  "channels.*.execApprovals": "Native delivery: a card for each approver, in private unless target says otherwise",
  "channels.*.execApprovals.approvers": "Who may answer, by id",
  tools: "For `exec`, `check` and the agent hooks on this machine",
  agents: "The same, for single agents",
};

const GATEWAY_HINT = [
  "  // To forward an OpenClaw gateway's approvals:",
  '  // sources: { openclaw: { main: { url: "ws://127.0.0.1:18789", token: "env:GATEWAY_TOKEN" } } },',
];

const inline = (value: unknown): string => {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{ ${Object.entries(value)
    .map(([key, each]) => `${nameOf(key)}: ${inline(each)}`)
    .join(", ")} }`;
};

const nameOf = (key: string): string => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key));

/** The plan as JSON5, with a comment on each key that needs one. */
export function configText({ content, adapter }: PlannedConfig): string {
  const commentAt = ([section = "", ...rest]: string[]): string | undefined => {
    if (section !== "channels" || rest.length === 0) return COMMENTS[[section, ...rest].join(".")];
    const [channel, ...keys] = rest;
    if (!adapter || channel !== adapter.name) return undefined;
    const described = keys.reduce<unknown>((schema, key) => Object(Object(schema).properties)[key], {
      properties: propertiesOf(adapter.config),
    });
    return Object(described).description ?? COMMENTS[["channels.*", ...keys].join(".")];
  };

  const lines = (path: string[], value: unknown): string[] => {
    const comment = commentAt(path);
    const name = nameOf(path.at(-1) ?? "");
    const nested = (open: string, inner: string[], close: string): string[] => [
      `${name}: ${open}`,
      ...inner.map((line) => `  ${line}`),
      `${close},`,
    ];
    let body = [`${name}: ${inline(value)},`];
    if (isObject(value)) {
      body = nested(
        "{",
        Object.entries(value).flatMap(([key, each]) => lines([...path, key], each)),
        "}",
      );
    } else if (Array.isArray(value) && value.some(isObject)) {
      body = nested(
        "[",
        value.map((item) => `${inline(item)},`),
        "]",
      );
    }
    return [...(comment ? [`// ${comment}.`] : []), ...body];
  };

  const blocks = Object.keys(sections).flatMap((key) => {
    if (content[key] !== undefined) return [lines([key], content[key]).map((line) => `  ${line}`)];
    return key === "sources" ? [GATEWAY_HINT] : [];
  });
  return [...HEADER, "{", blocks.map((block) => block.join("\n")).join("\n\n"), "}", ""].join("\n");
}
