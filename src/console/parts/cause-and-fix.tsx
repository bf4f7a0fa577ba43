import type { ReactNode } from "react";
import type { FailureInfo } from "../../model/failure.ts";
import { VisibleText } from "./visible-text.tsx";

export function CauseAndFix({ cause, mend }: FailureInfo): ReactNode {
  return (
    <>
      <p>
        <VisibleText text={cause} />
      </p>
      {mend && (
        <p>
          <strong>To fix:</strong> <VisibleText text={mend} />
        </p>
      )}
    </>
  );
}
