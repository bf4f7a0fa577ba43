import type { ReactNode } from "react";
import type { Tone } from "./badge.tsx";
import { Icon } from "./icon.tsx";

interface CalloutProps {
  tone?: Tone;
  /** Makes a screen reader announce it when it appears. */
  isAlert?: boolean;
  action?: ReactNode;
  children: ReactNode;
}

export function Callout({ tone = "plain", isAlert, action, children }: CalloutProps): ReactNode {
  return (
    <div className={`callout ${tone}`} role={isAlert ? "alert" : undefined}>
      <Icon name={tone === "plain" ? "info" : "alert"} />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Failure({ error, action }: { error: Error | undefined; action?: ReactNode }): ReactNode {
  return (
    error && (
      <Callout tone="bad" isAlert action={action}>
        <p className="lines">{error.message}</p>
      </Callout>
    )
  );
}
