import type { z } from "zod";
import type { Finding } from "../base/finding.ts";
import { valueAt } from "./keys.ts";

type Path = readonly PropertyKey[];

/** A request body is checked here too, and a huge one must not take long to describe. */
const MAX_ISSUES = 200;
const MAX_UNKNOWN_KEYS = 50;

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (const [i, letter] of [...a].entries()) {
    const next = [i + 1];
    for (const [j, other] of [...b].entries()) {
      next.push(Math.min((row[j] ?? 0) + Number(letter !== other), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row.at(-1) ?? 0;
}

/** Says how to fix an unknown name: the closest known one, or else the list of them. */
export function suggest(name: string, known: readonly string[]): string {
  const distance = (other: string): number => editDistance(name.slice(0, 64).toLowerCase(), other.toLowerCase());
  const [nearest] = known.toSorted((a, b) => distance(a) - distance(b));
  if (nearest === undefined) return "none is configured";
  return distance(nearest) <= Math.max(2, nearest.length / 2)
    ? `did you mean "${nearest}"?`
    : `use one of: ${known.join(", ")}`;
}

export function keyOf(path: Path): string {
  return path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`))
    .join("")
    .replace(/^\./, "");
}

function explain(issue: z.core.$ZodRawIssue, alsoKnown: readonly string[]): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = [...Object.keys((issue.inst as z.ZodObject).shape), ...(issue.path?.length ? [] : alsoKnown)];
    return issue.keys
      .slice(0, MAX_UNKNOWN_KEYS)
      .map((key) => `unknown key; ${suggest(key, known)}`)
      .join("\n");
  }
  if (issue.code === "invalid_value") return `expected ${issue.values.map((v) => JSON.stringify(v)).join(" or ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "this key is required; add it";
  if (issue.expected === "array") return "expected a list; put it in [brackets]";
  if (issue.expected === "string") return "expected text; put it in quotes";
  const quoted = typeof issue.input === "string" && ["boolean", "number"].includes(issue.expected);
  return quoted ? `expected a ${issue.expected}; write it without quotes` : undefined;
}

/** Collects a config's errors and warnings, so that one run reports them all. */
export class Diagnostics {
  readonly errors: Finding[] = [];
  readonly warnings: Finding[] = [];

  error(key: string, message: string): undefined {
    addOnce(this.errors, { key, message });
  }

  warn(key: string, message: string): undefined {
    addOnce(this.warnings, { key, message });
  }

  /** Undefined if the value is wrong. Unknown keys are reported and then passed over, so that later checks still run. */
  parse<T>(
    schema: z.ZodType<T>,
    value: unknown,
    locate: (path: Path) => string,
    alsoKnown: string[] = [],
  ): T | undefined {
    const result = schema.safeParse(value, { error: (issue) => explain(issue, alsoKnown) });
    if (result.success) return result.data;

    const stripped = structuredClone(value);
    for (const issue of result.error.issues.slice(0, MAX_ISSUES)) {
      if (issue.code !== "unrecognized_keys") {
        this.error(locate(issue.path), issue.message);
        continue;
      }
      for (const [index, key] of issue.keys.slice(0, MAX_UNKNOWN_KEYS).entries()) {
        this.error(locate([...issue.path, key]), issue.message.split("\n")[index] ?? issue.message);
        Reflect.deleteProperty(Object(valueAt(stripped, issue.path)), key);
      }
    }
    return schema.safeParse(stripped).data;
  }
}

/** Accounts share their channel's keys, so one mistake can be met several times. */
function addOnce(findings: Finding[], finding: Finding): void {
  if (!findings.some(({ key, message }) => key === finding.key && message === finding.message)) findings.push(finding);
}
