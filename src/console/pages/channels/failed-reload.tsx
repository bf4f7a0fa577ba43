import type { ReactNode } from "react";
import type { FailedReloadView } from "../../../server/console/protocol.ts";
import { Callout } from "../../parts/callout.tsx";
import { Ago } from "../../parts/time.tsx";
import { VisibleText } from "../../parts/visible-text.tsx";

export function FailedReloadNotice({ at, reasons, isHere }: FailedReloadView): ReactNode {
  return (
    <Callout tone="bad">
      <p className="title">The old config is still in force{!isHere && " on another replica"}</p>
      <p>
        The new one was refused <Ago at={at} />:
      </p>
      {reasons.map((reason, index) => (
        <p key={index}>
          <code>
            <VisibleText text={reason} />
          </code>
        </p>
      ))}
    </Callout>
  );
}
