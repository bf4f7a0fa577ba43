import type { Table } from "../row.ts";

export const FILE_TOOLS: Table = {
  ls: { effect: "read", flags: "*", operands: "list..." },
  cat: { effect: "read", flags: "-[AbeEnstTuv]" },
  "head tail": { effect: "read", flags: "-# -[qv] -[nc]=" },
  mkdir: { effect: "edit", flags: "-[pv] -m=", operands: "write..." },
};
