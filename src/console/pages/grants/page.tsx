import type { ReactNode } from "react";
import type { GrantList } from "../../../model/api.ts";
import { useSession } from "../../data/session.ts";
import { useLoad } from "../../data/use-load.ts";
import { Empty } from "../../parts/empty.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { GrantPanel } from "./grant.tsx";
import { RevokeAll } from "./revoke-all.tsx";
import { useRows } from "./use-rows.ts";

/** The event stream says nothing of a grant's end. */
const EVERY_MS = 2000;

function Grants({ items }: GrantList): ReactNode {
  const { mayDecide } = useSession();
  const { rows, markEnded } = useRows(items);
  if (rows.length === 0) {
    return (
      <Empty icon="key" title="No grant is in force">
        <p>When you allow a request, you can also allow others like it for its session or its project.</p>
      </Empty>
    );
  }
  return (
    <>
      {rows.map((row) => (
        <GrantPanel key={row.grant.id} {...row} onEnded={() => markEnded([row.grant])} />
      ))}
      {mayDecide && (
        <RevokeAll inForce={rows.filter(({ hasEnded }) => !hasEnded).map(({ grant }) => grant)} onEnded={markEnded} />
      )}
    </>
  );
}

export function GrantsPage(): ReactNode {
  const load = useLoad<GrantList>("v1/grants", { everyMs: EVERY_MS });
  // The shell reports a lost connection. An error above the grants would move their buttons.
  const isLost = load.value && load.error?.name === "UnreachableError";
  return (
    <Page title="Grants" lead="Grants and session overrides answer requests with no card. Oldest first.">
      <Loaded load={isLost ? { ...load, error: undefined } : load}>{(list) => <Grants {...list} />}</Loaded>
    </Page>
  );
}
