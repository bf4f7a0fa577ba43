import type { Adapter } from "../channel/index.ts";
import { type Keys, withValue } from "../config/keys.ts";
import type { FakeBot, FakeChat } from "./platform.ts";

/** The channel settings that a case may choose, in a form that is the same for every platform. */
export interface Settings {
  accounts: Record<string, FakeBot>;
  approvers: readonly { id: string }[];
  /** Where requests go beside their origin chat. */
  targets?: readonly (FakeChat & { accountId?: string })[];
  /** Native delivery is off unless this turns it on. */
  execApprovals?: Keys;
}

/** A config that forwards both kinds of request, with no pacing to wait for. */
export function configFor(adapter: Adapter, settings: Settings, packageName?: string): Keys {
  const { accounts, approvers, execApprovals } = settings;
  const channel: Keys = {
    ...(packageName && { package: packageName }),
    ...((adapter.nativeDelivery || execApprovals) && { execApprovals: { enabled: false, ...execApprovals } }),
    pacing: { account: [], direct: [], group: [] },
    accounts: Object.fromEntries(Object.entries(accounts).map(([name, { config }]) => [name, config])),
  };
  const targets = settings.targets?.map(({ to, threadId, accountId }) => ({
    channel: adapter.name,
    to,
    threadId,
    accountId,
  }));
  const forwarding = { enabled: true, mode: "both", targets };
  let config: Keys = { channels: { [adapter.name]: channel }, approvals: { exec: forwarding, plugin: forwarding } };

  const ids = approvers.map(({ id }) => id);
  const owners = ids.map((id) => `${adapter.name}:${id}`);
  for (const [key] of [adapter.approvers.exec, adapter.approvers.plugin]) {
    if (key === "commands.ownerAllowFrom") config = withValue(config, key.split("."), owners);
    else if (key) config = withValue(config, ["channels", adapter.name, ...key.split(".")], ids);
  }
  return config;
}
