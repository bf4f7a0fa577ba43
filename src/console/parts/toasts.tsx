import type { ReactNode } from "react";
import { dismiss, toasts } from "../data/toast.ts";
import { Icon } from "./icon.tsx";

export function Toasts(): ReactNode {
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
