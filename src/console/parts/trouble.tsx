import type { ReactNode } from "react";
import type { FailureInfo } from "../../model/failure.ts";
import { Shown } from "./shown.tsx";

export function TroubleText({ cause, mend }: FailureInfo): ReactNode {
  return (
    <>
      <p>
        <Shown text={cause} />
      </p>
      {mend && (
        <p>
          <strong>To mend:</strong> <Shown text={mend} />
        </p>
      )}
    </>
  );
}
