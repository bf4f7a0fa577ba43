import { styleText } from "node:util";
import { visibleLine } from "../../base/visible.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { isGrave } from "../../model/headline.ts";
import { agreeing } from "../../model/question.ts";
import { listLine } from "../describe.ts";
import { choicesFor } from "./choices.ts";
import type { Inbox } from "./inbox.ts";
import { fit, wrap } from "./wrap.ts";

export interface Size {
  columns: number;
  rows: number;
}

const SMALLEST: Size = { columns: 40, rows: 16 };
const NOTICE_ROWS = 2;

const rule = (label: string, columns: number): string =>
  styleText("dim", (label && `── ${label} `).padEnd(columns, "─"));

function heading({ connection, pending }: Inbox, columns: number): string {
  if ("problem" in connection)
    return styleText("yellow", fit(visibleLine(`Not connected. ${connection.problem}`), columns));
  const text = `Countersign: ${pending.size || "nothing"} waiting. You answer as ${connection.operator}.`;
  return styleText("bold", fit(visibleLine(text), columns));
}

function listRow(record: ApprovalRecord, isOpen: boolean, columns: number): string {
  const votes = record.rule && record.rule.quorum > 1 ? `${agreeing(record.votes)} of ${record.rule.quorum}  ` : "";
  const row = fit(visibleLine(`${isOpen ? ">" : " "} ${votes}${listLine(record)}`), columns);
  return styleText([isOpen ? "inverse" : "none", isGrave(record) ? "red" : "none"], row);
}

/** The part of the list that is around the open request. */
function listRows({ pending, open }: Inbox, { columns, rows }: Size): string[] {
  const records = [...pending.values()];
  const height = Math.floor(rows / 5);
  const index = records.findIndex(({ id }) => id === open?.record.id);
  const top = Math.max(0, Math.min(index - Math.floor(height / 2), records.length - height));
  return records.slice(top, top + height).map((record, row) => listRow(record, top + row === index, columns));
}

function pack(items: string[], columns: number): string[] {
  const rows: string[] = [];
  for (const item of items) {
    const last = rows.at(-1);
    if (last !== undefined && last.length + 2 + item.length <= columns) rows[rows.length - 1] = `${last}  ${item}`;
    else rows.push(item);
  }
  return rows;
}

function promptRows({ choice, text }: NonNullable<Inbox["prompt"]>, columns: number): string[] {
  if (choice.needs === "confirmation") return [`${choice.label}?`, "[Enter] Yes  [Esc] No"];
  const label = choice.needs === "reason" ? "Reason" : "Answer";
  return [...wrap(`${label}: ${visibleLine(text)}_`, columns).slice(-3), "[Enter] Send  [Esc] Cancel"];
}

/** A key is listed only while it works. Its room is kept, so that the request above does not move. */
function keyRows(inbox: Inbox, columns: number): string[] {
  const choices = inbox.open ? choicesFor(inbox.open.record) : [];
  const rowsOf = (listed: typeof choices): string[] =>
    pack([...listed.map(({ key, label }) => `[${key}] ${label}`), "[↑↓] Select", "[q] Quit"], columns);
  const working = rowsOf(inbox.isQuiet ? [] : choices.filter((choice) => inbox.mayChoose(choice)));
  return rowsOf(choices).map((_, row) => working[row] ?? "");
}

/** Every row of the screen. Drawing is what makes a request count as shown. */
export function drawScreen(inbox: Inbox, size: Size): string[] {
  const { columns, rows } = size;
  if (columns < SMALLEST.columns || rows < SMALLEST.rows)
    return ["Too small.", `Needs ${SMALLEST.columns}x${SMALLEST.rows}.`];

  const { open, prompt, notice } = inbox;
  const above = [heading(inbox, columns), ...listRows(inbox, size), rule("", columns)];
  const noticeRows = wrap(visibleLine(notice), columns, "");
  const below = [
    ...Array.from({ length: NOTICE_ROWS }, (_, row) => noticeRows[row] ?? ""),
    ...(prompt ? promptRows(prompt, columns) : keyRows(inbox, columns)),
  ];
  const height = rows - above.length - below.length - 1;
  const body = open?.pager.show(columns, height) ?? [];
  if (open) inbox.drawn();
  const position = open?.pager.position && `${open.pager.position}  [Space] More  [b] Back`;
  return [
    ...above,
    ...Array.from({ length: height }, (_, row) => body[row] ?? ""),
    rule(position ?? "", columns),
    ...below,
  ];
}
