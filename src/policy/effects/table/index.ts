import type { Table } from "../row.ts";
import { FILE_TOOLS } from "./files.ts";
import { SYSTEM_TOOLS } from "./system.ts";
import { TEXT_TOOLS } from "./text.ts";

/** Tools that touch only the paths that they are given, whatever folder they are in. */
export const SYSTEM_TABLES: Table[] = [FILE_TOOLS, TEXT_TOOLS, SYSTEM_TOOLS];

/** The built-in rows. The first table that has a name wins. */
export const TABLES: Table[] = [...SYSTEM_TABLES];
