import { hostname } from "node:os";
import { isObject } from "../base/shape.ts";
import { visibleLine } from "../base/visible.ts";
import { readConfigFile } from "../config/file.ts";
import { ConfigError } from "../model/config-file.ts";

export const thisMachine = (): string => `this machine (${hostname()})`;

function gatewaysIn(configFlag: string | undefined): string[] {
  try {
    const { content } = readConfigFile(configFlag);
    const sources = isObject(content) ? content.sources : undefined;
    return isObject(sources) && isObject(sources.openclaw) ? Object.keys(sources.openclaw) : [];
  } catch (error) {
    // The approvals file can be edited while the config is broken.
    if (error instanceof ConfigError) return [];
    throw error;
  }
}

/** With a gateway in the config, this machine's policy is easily taken for the gateway's. */
export function noteGatewaysUntouched(configFlag: string | undefined): void {
  const names = gatewaysIn(configFlag);
  if (names.length === 0) return;
  const note =
    `note: the policy of ${thisMachine()} does not govern gateway ${names.join(" or ")}, or any node. ` +
    `For that, see: countersign approvals get --gateway ${names[0]}`;
  console.error(visibleLine(note));
}
