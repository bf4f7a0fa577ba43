import type { Table } from "../row.ts";
import { CLUSTERS } from "./clusters.ts";
import { CONTAINERS } from "./containers.ts";
import { FILE_TOOLS } from "./files.ts";
import { GIT } from "./git.ts";
import { GITHUB } from "./github.ts";
import { GO } from "./go.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { LANGUAGES } from "./languages.ts";
import { PYTHON } from "./python.ts";
import { REMOTE } from "./remote.ts";
import { RUST } from "./rust.ts";
import { SYSTEM_TOOLS } from "./system.ts";
import { TASK_RUNNERS } from "./task-runners.ts";
import { TEXT_TOOLS } from "./text.ts";
import { TRANSFERS } from "./transfers.ts";

/** Tools that touch only the paths that they are given, whatever folder they are in. */
export const SYSTEM_TABLES: Table[] = [FILE_TOOLS, TEXT_TOOLS, SYSTEM_TOOLS];

/** The built-in rows. The first table that has a name wins. */
export const TABLES: Table[] = [
  ...SYSTEM_TABLES,
  GIT,
  GITHUB,
  JAVASCRIPT,
  PYTHON,
  GO,
  RUST,
  TASK_RUNNERS,
  LANGUAGES,
  CONTAINERS,
  CLUSTERS,
  TRANSFERS,
  REMOTE,
];
