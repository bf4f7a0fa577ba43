import { execFileSync } from "node:child_process";

export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
}

export const median = (samples: number[]): number => percentile(samples, 0.5);

export const spread = (times: number[]): string =>
  `p50 ${median(times).toFixed(1)} ms, p99 ${percentile(times, 0.99).toFixed(1)} ms`;

export function residentMiB(pid: number | undefined): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
}

export function report(label: string, figure: string): void {
  console.log(`  ${label.padEnd(45)} ${figure}`);
}

/** A miss makes the run's exit code 1. */
export function judge(target: string, figure: string, isMet: boolean): void {
  report(`→ ${target}`, `${figure}: ${isMet ? "met" : "MISSED"}`);
  if (!isMet) process.exitCode = 1;
}
