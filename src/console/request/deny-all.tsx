import { type MouseEvent, type ReactNode, useId, useState } from "react";
import { ruleAdmits } from "../../model/approval.ts";
import { agentOf } from "../../model/request.ts";
import { call } from "../data/api.ts";
import { useFeed } from "../data/feed.ts";
import { useSession } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { NEW_FOR_MS, useIsNew } from "../data/use-is-new.ts";
import { Failure } from "../parts/callout.tsx";
import { TextField } from "../parts/fields.tsx";
import { Code } from "../parts/visible-text.tsx";
import { MAX_REASON_LENGTH } from "./reason-form.tsx";
import { awaitsSource } from "./status.ts";

const requests = (count: number): string => `${count.toLocaleString()} ${count === 1 ? "request" : "requests"}`;

const showModal = (dialog: HTMLDialogElement | null): void => dialog?.showModal();

/** The count is live, and has a line of its own, so that a change to it moves no button. */
function Confirmation({ agent, onClose }: { agent: string; onClose(): void }): ReactNode {
  const { person } = useSession();
  const { pending = [] } = useFeed();
  const { isBusy, error, run } = useAction();
  const isNew = useIsNew();
  const heading = useId();
  const [reason, setReason] = useState("");
  const [denied, setDenied] = useState<number>();
  const [isClosing, setClosing] = useState(false);
  const count = pending.filter(
    (record) => agentOf(record.request) === agent && !awaitsSource(record) && ruleAdmits(record.rule, person, "deny"),
  ).length;
  const isDone = denied !== undefined;
  const isIdle = isNew || isClosing || isBusy || isDone || count === 0;
  const deny = async (): Promise<void> => {
    const body = { agentId: agent, reason: reason.trim() || undefined };
    setDenied((await call<{ denied: number }>("POST", "v1/approvals/deny", body)).denied);
  };
  // It stays for a moment, unseen, so that the second press of a double click cannot reach an Allow behind it.
  const close = ({ currentTarget }: MouseEvent): void => {
    setClosing(true);
    setTimeout(() => currentTarget.closest("dialog")?.close(), NEW_FOR_MS);
  };
  return (
    <dialog
      ref={showModal}
      className={isClosing ? "panel closing" : "panel"}
      aria-labelledby={heading}
      onClose={onClose}
    >
      <h2 id={heading} className="one-line" aria-live="polite">
        {isDone ? `Denied ${requests(denied)}` : `Deny ${requests(count)}?`}
      </h2>
      <p>
        This denies all that <Code text={agent} /> has waiting, in every session and project. It can ask again.
      </p>
      <TextField
        label="Reason (optional)"
        value={reason}
        maxLength={MAX_REASON_LENGTH}
        readOnly={isDone}
        onChange={setReason}
      />
      <div className="buttons">
        <button type="button" className="danger" aria-disabled={isIdle} onClick={() => isIdle || run(deny)}>
          Deny them all
        </button>
        <button type="button" onClick={close}>
          Close
        </button>
      </div>
      <Failure error={error} />
    </dialog>
  );
}

/** It asks in a dialog, since anything that opened within the page would move the cards below. */
export function DenyAll({ agent }: { agent: string }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button type="button" className="quiet deny-all" aria-haspopup="dialog" onClick={() => setAsking(true)}>
        Deny all from this agent…
      </button>
      {isAsking && <Confirmation agent={agent} onClose={() => setAsking(false)} />}
    </>
  );
}
