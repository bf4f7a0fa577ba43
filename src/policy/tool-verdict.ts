import type { Effect } from "../model/terms.ts";
import type { Access } from "./effects/part.ts";

/** One thing that a tool does: to a file, or with no file. */
export type ToolAction = { access: Access; path: string } | { effect: Effect };
