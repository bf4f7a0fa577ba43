import type { ReactNode } from "react";
import { ApiError } from "../../client/errors.ts";
import { useFeed } from "../data/feed.ts";
import { Callout } from "./callout.tsx";
import { Icon } from "./icon.tsx";

interface ShellNoticeProps {
  signOutError: Error | undefined;
  onDismiss(): void;
}

function noticeText(isLost: boolean, signOutError: Error | undefined): string | undefined {
  if (!signOutError) return isLost ? "The connection to the server is lost. Reconnecting…" : undefined;
  if (isLost) return "You are still signed in. The connection is lost. Reconnecting…";
  return `You are still signed in. ${signOutError instanceof ApiError ? signOutError.message : "Try again"}.`;
}

/** Reports a lost connection and a failed sign-out. They share one notice, since a phone has room for only one. */
export function ShellNotice({ signOutError, onDismiss }: ShellNoticeProps): ReactNode {
  const isLost = useFeed().connection === "lost";
  const text = noticeText(isLost, signOutError);
  const dismiss = !isLost && (
    <button type="button" className="quiet" aria-label="Dismiss" onClick={onDismiss}>
      <Icon name="cross" />
    </button>
  );
  return (
    <div className="shell-notice">
      {text && (
        <Callout tone="warn" isAlert action={dismiss}>
          <p>{text}</p>
        </Callout>
      )}
    </div>
  );
}
