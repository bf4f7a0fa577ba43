import { type ReactNode, useEffect } from "react";
import { dismiss, toasts } from "../data/toast.ts";
import { Icon } from "./icon.tsx";

export function Toasts(): ReactNode {
  // The shell lasts as long as the sign-in, and the next person must not see these.
  useEffect(() => () => toasts.set([]), []);
  return (
    <div className="toasts" role="status">
      {toasts.use().map(({ id, tone, text }) => (
        <div key={id} className={`toast ${tone}`}>
          <Icon name={tone === "good" ? "check" : "alert"} />
          <div>
            <p>{text}</p>
          </div>
          <button type="button" className="quiet" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <Icon name="cross" />
          </button>
        </div>
      ))}
    </div>
  );
}
