import { posix } from "node:path";

/** A request's grants are looked up under each folder above it, so a project lies no deeper than this. */
const MAX_DEPTH = 32;
/** The server cannot see the requester's disk, so it knows home folders, and those that hold them, by name. */
const HOME = /^(?:\/var|\/usr|\/export|\/mnt\/[a-z])?(?:\/root|\/(?:home|Users)(?:\/[^/]+)?)?$/i;

/** Without `..` or a final slash, so the root is the empty string. Undefined unless the path is absolute. */
export function plainFolder(path: string | undefined): string | undefined {
  return path?.startsWith("/") ? posix.normalize(path).replace(/\/$/, "") : undefined;
}

export function isInside(folder: string | undefined, project: string): boolean {
  return folder !== undefined && `${folder}/`.startsWith(`${project}/`);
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
