import type { Table } from "../row.ts";
import { FILE_TOOLS } from "./files.ts";

/** The built-in rows. The first table that has a name wins. */
export const TABLES: Table[] = [FILE_TOOLS];
