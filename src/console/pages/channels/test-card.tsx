import { type ReactNode, useState } from "react";
import type { ApprovalRecord } from "../../../model/api.ts";
import type { AccountView } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { useAction } from "../../data/use-action.ts";
import { useRecord } from "../../data/use-record.ts";
import { Failure } from "../../parts/callout.tsx";
import { TextField } from "../../parts/fields.tsx";
import { FormRow } from "../../parts/form-row.tsx";
import { DeliveryList } from "../../request/deliveries.tsx";
import { describeOutcome } from "../../request/status.ts";

function describeProgress(record: ApprovalRecord): string {
  const states = record.deliveries.filter(({ role }) => role === "card").map(({ state }) => state);
  const hasArrived = states.some((state) => state === "posted" || state === "closed");
  if (!hasArrived && !states.includes("queued") && states.includes("failed")) return "The test failed: no card arrived";
  if (record.status !== "pending") return describeOutcome(record);
  return hasArrived ? "Waiting for an answer" : "No card has arrived yet";
}

function Progress({ sent }: { sent: ApprovalRecord }): ReactNode {
  const record = useRecord(sent.id).value ?? sent;
  return (
    <>
      <DeliveryList deliveries={record.deliveries} />
      <p>
        {describeProgress(record)}. <a href={`#/history/${record.id}`}>See its timeline</a>
      </p>
    </>
  );
}

export function TestCard({ name, account }: { name: string; account: AccountView }): ReactNode {
  const [to, setTo] = useState("");
  const [sent, setSent] = useState<ApprovalRecord>();
  const { isBusy, error, run } = useAction();
  const { defaultAddresses, addressForm } = account;
  const send = (): void => {
    run(async () => setSent(await call("POST", "console/test-card", { account: name, to })));
  };
  return (
    <footer>
      <FormRow onSubmit={send}>
        <TextField
          label="Test card to"
          hint={`Give ${addressForm}.${defaultAddresses.length > 0 ? " Left blank, it goes to each approver and target." : ""}`}
          placeholder={defaultAddresses.join(", ")}
          value={to}
          onChange={setTo}
        />
        <button type="submit" aria-disabled={isBusy}>
          Send a test card
        </button>
      </FormRow>
      <Failure error={error} />
      <div className="stack" aria-live="polite">
        {sent && <Progress key={sent.id} sent={sent} />}
      </div>
    </footer>
  );
}
