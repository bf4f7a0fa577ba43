import type { ReactNode } from "react";
import type { ChannelsView } from "../../../server/console/protocol.ts";
import { useLoad } from "../../data/use-load.ts";
import { Callout } from "../../parts/callout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { ConnectionPanel } from "./connection.tsx";
import { FailedReloadNotice } from "./failed-reload.tsx";

export function ChannelsPage(): ReactNode {
  const load = useLoad<ChannelsView>("console/channels", { everyMs: 1500 });
  return (
    <Page title="Channels" lead="The accounts that carry cards, and the gateways that requests come from.">
      <Loaded load={load}>
        {({ failedReloads, connections, warnings }) => (
          <>
            {failedReloads.map((failure, index) => (
              <FailedReloadNotice key={index} {...failure} />
            ))}
            {warnings.map((warning) => (
              <Callout key={warning} tone="warn">
                {warning}
              </Callout>
            ))}
            {connections.map((connection) => (
              <ConnectionPanel key={connection.name} connection={connection} refresh={load.reload} />
            ))}
            <p className="muted">
              To add a channel, run <code>countersign init</code>. To check them all, run{" "}
              <code>countersign doctor</code>.
            </p>
          </>
        )}
      </Loaded>
    </Page>
  );
}
