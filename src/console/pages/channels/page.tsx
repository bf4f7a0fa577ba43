import type { ReactNode } from "react";
import type { ChannelsView } from "../../../server/console/protocol.ts";
import { useLoad } from "../../data/use-load.ts";
import { Callout } from "../../parts/callout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { FailedReloadNotice } from "./failed-reload.tsx";
import { LinkPanel } from "./link.tsx";

export function ChannelsPage(): ReactNode {
  const load = useLoad<ChannelsView>("console/channels", { everyMs: 1500 });
  return (
    <Page title="Channels" lead="The accounts that carry cards, and the gateways that requests come from.">
      <Loaded load={load}>
        {({ failedReloads, links, warnings }) => (
          <>
            {failedReloads.map((failure, index) => (
              <FailedReloadNotice key={index} {...failure} />
            ))}
            {warnings.map((warning) => (
              <Callout key={warning} tone="warn">
                {warning}
              </Callout>
            ))}
            {links.map((link) => (
              <LinkPanel key={link.name} link={link} refresh={load.again} />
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
