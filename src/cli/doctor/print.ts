import { styleText } from "node:util";
import { visibleLine } from "../../base/visible.ts";
import type { Report } from "./examine.ts";
import type { Finding } from "./finding.ts";

const LABELS = {
  ok: ["green", "ok"],
  fixed: ["cyan", "fixed"],
  warning: ["yellow", "warn"],
  failure: ["red", "FAIL"],
} as const;

function lines(finding: Finding): string[] {
  const [colour, label] = LABELS[finding.status];
  return [
    `  ${styleText(colour, label.padEnd(5))}  ${visibleLine(`${finding.subject}: ${finding.message}`)}`,
    ...("mend" in finding ? [`         To fix: ${visibleLine(finding.mend)}`] : []),
  ];
}

export function printReport(report: Report): void {
  for (const [area, findings] of Map.groupBy(report, (finding) => finding.area)) {
    const title = styleText("bold", area.charAt(0).toUpperCase() + area.slice(1));
    // Not through the console, which would escape the colours.
    process.stdout.write([title, ...findings.flatMap(lines), "\n"].join("\n"));
  }
  const count = (status: Finding["status"]): string => {
    const { length } = report.filter((finding) => finding.status === status);
    return `${length} ${status}${length === 1 ? "" : "s"}`;
  };
  console.log(`${count("failure")}, ${count("warning")}.`);
}
