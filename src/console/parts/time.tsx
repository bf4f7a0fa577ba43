import type { ReactNode } from "react";
import { formatDuration } from "../../base/duration.ts";
import { useNow } from "../data/clock.ts";
import { Icon } from "./icon.tsx";

const MINUTE_MS = 60_000;
const WEEK_MS = 7 * 86_400_000;

export const fullTime = (at: string | number): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function Ago({ at }: { at: string | number }): ReactNode {
  const date = new Date(at);
  const ms = useNow() - date.getTime();
  const recent = ms < MINUTE_MS ? "just now" : `${formatDuration(ms).split(" ")[0]} ago`;
  return (
    <time dateTime={date.toJSON()} title={fullTime(at)}>
      {ms < WEEK_MS ? recent : date.toLocaleDateString(undefined, { dateStyle: "medium" })}
    </time>
  );
}

export function Countdown({ until }: { until: string }): ReactNode {
  const ms = Date.parse(until) - useNow();
  return (
    <span role="timer" className={`badge countdown ${ms < MINUTE_MS ? "bad" : "plain"}`} title={fullTime(until)}>
      <Icon name="clock" />
      {formatDuration(ms)} left
    </span>
  );
}
