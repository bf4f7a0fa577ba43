import { posix } from "node:path";
import type { Part } from "../effects/part.ts";

/** A request's grants are looked up under each folder above it, so a project lies no deeper than this. */
const MAX_DEPTH = 32;
/** The server cannot see the requester's disk, so it knows home folders, and those that hold them, by name. */
const HOME = /^(?:\/var|\/usr|\/export|\/mnt\/[a-z])?(?:\/root|\/(?:home|Users)(?:\/[^/]+)?)?$/i;
/** Where any project's commands may put their output. */
const SCRATCH = /^(?:\/private)?\/(?:dev|tmp|var\/tmp|var\/folders)(?:\/|$)/;
const LEAVES_FOLDER = /^\/|(?:^|\/)\.\.(?:\/|$)/;

/** Without `..` or a final slash, so the root is the empty string. Undefined unless the path is absolute. */
function plainFolder(path: string | undefined): string | undefined {
  return path?.startsWith("/") ? posix.normalize(path).replace(/\/$/, "") : undefined;
}

export function isInside(folder: string | undefined, project: string): boolean {
  return folder !== undefined && `${folder}/`.startsWith(`${project}/`);
}

/**
 * The folders that a part may run in. If it runs a project's code, also the paths that it is given, since
 * `go test ../bank/...` runs another project's. Undefined stands for a place that is not known.
 */
export function placesOf({ folders, causes, words }: Part): (string | undefined)[] {
  const args = causes.some(({ effect }) => effect === "run") ? words.slice(1) : [];
  const named = args.flatMap(({ value, underHome }) => {
    if (underHome !== undefined) return [undefined];
    const path = value.replace(/^-[\w-]+=/, "");
    if (!LEAVES_FOLDER.test(path) || SCRATCH.test(posix.normalize(path))) return [];
    return folders.map((folder) => folder && posix.resolve(folder, path));
  });
  return [...folders, ...named].map(plainFolder);
}

/** The folder as a project. The root and a home folder hold too much to be one. */
export function asProject(path: string | undefined, home: string | undefined): string | undefined {
  const folder = plainFolder(path);
  if (folder === undefined || HOME.test(folder) || isInside(plainFolder(home), folder)) return undefined;
  return folder.split("/").length <= MAX_DEPTH ? folder : undefined;
}

/** The project and each folder above it. */
export function enclosingFolders(project: string): string[] {
  const segments = project.split("/");
  return segments.slice(1).map((_, index) => segments.slice(0, index + 2).join("/"));
}
