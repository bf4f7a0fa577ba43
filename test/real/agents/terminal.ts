import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { scratchFolder } from "../../rig.ts";

/** Runs a command in a tmux server of its own, which ends with the network that it is in. */
export function openTerminal(network, argv, { env, cwd }) {
  const socket = join(scratchFolder(), "tmux");
  const [enter, ...words] = [...network.enter, "tmux", "-u", "-S", socket, "-f", "/dev/null"];
  const tmux = (...args) => execFileSync(enter, [...words, ...args], { env, cwd, encoding: "utf8" });
  // The shell keeps the screen for reading after the command has ended.
  tmux("new-session", "-d", "-x", "160", "-y", "60", "sh", "-c", '"$@"; echo "exit code $?"; read _', "sh", ...argv);

  const screen = () => tmux("capture-pane", "-p", "-J");
  const shows = (pattern) => expect.poll(screen, { timeout: 120_000 }).toMatch(pattern);
  const press = (...keys) => void tmux("send-keys", ...keys);
  return {
    screen,
    /** Waits for a text or a pattern to be on the screen. */
    shows,
    /** Takes tmux's names for keys, such as Enter, Escape, Down and C-c. */
    press,
    /** Enters a line. It goes in as a paste, since an agent may take fast typing and its Enter for one. */
    async enter(line) {
      tmux("set-buffer", "--", line, ";", "paste-buffer", "-p");
      await shows(line);
      press("Enter");
    },
    /** As when the window is closed: the command gets SIGHUP. */
    close: () => void tmux("kill-server"),
  };
}
