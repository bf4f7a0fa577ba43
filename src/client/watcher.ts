import { spawn } from "node:child_process";
import { extname, join } from "node:path";

/**
 * Makes sure that the request is withdrawn even after SIGKILL, which cannot be caught. A shell outside this process
 * group reads two lines from a pipe: the request's id, and then a line that means "nothing to do". If the pipe closes
 * before the second line, the shell runs withdraw.ts.
 */
export function startWatcher(key: string): { setId(id: string): void; end(isSettled: boolean): void } {
  const program = join(import.meta.dirname, `withdraw${extname(import.meta.filename)}`);
  const script = 'read id; read dismissed || exec "$@" "$id"';
  const watcher = spawn("/bin/sh", ["-c", script, "sh", process.execPath, program, key], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {}).unref();
  const pipe = watcher.stdin.on("error", () => {});
  return { setId: (id) => void pipe.write(`${id}\n`), end: (isSettled) => void pipe.end(isSettled ? "\n\n" : "") };
}
