import { stateFolder } from "../../base/paths.ts";
import { pause } from "../../base/timing.ts";
import { type CompanionClient, createCompanionClient, type Watcher } from "../../client/companion.ts";
import { isTransient } from "../../client/errors.ts";
import { Inbox } from "./inbox.ts";
import { readKeyboard } from "./keyboard.ts";
import { announcer, notifyDesktop } from "./notify.ts";
import { drawScreen } from "./screen.ts";

const RECONNECT_MS = 500;
const REDRAW_MS = 250;

/** The alternate screen, with no cursor, no wrapping by the terminal, and pastes marked. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
const BELL = "\x07";

/** Reconnects until the signal aborts, or until a failure that needs a person, such as a wrong token. */
async function follow(client: CompanionClient, inbox: Inbox, onChange: () => void, signal: AbortSignal): Promise<void> {
  const watcher: Watcher = {
    onOpen(operator, pending) {
      inbox.connected(operator, pending);
      onChange();
    },
    onRecord(record) {
      inbox.update(record);
      onChange();
    },
  };
  while (!signal.aborted) {
    try {
      await client.watch(watcher, signal);
      inbox.connection = { problem: "The server closed the connection" };
    } catch (error) {
      if (!isTransient(error)) throw error;
      inbox.connection = { problem: (error as Error).message };
    }
    await pause(RECONNECT_MS, signal);
  }
}

export async function runCompanion({ notify }: { notify: boolean }): Promise<void> {
  const { stdin, stdout, env } = process;
  if (!stdin.isTTY || !stdout.isTTY)
    throw new Error('The companion needs a terminal. From a script, use "countersign approvals"');
  const client = createCompanionClient(stateFolder(), env.COUNTERSIGN_TOKEN?.trim() || undefined);
  const inbox = new Inbox(client.decide, () => performance.now());
  const stop = new AbortController();

  let drawn: string[] = [];
  const draw = (): void => {
    if (stop.signal.aborted) return;
    const rows = drawScreen(inbox, stdout);
    // Only changed rows are written, so that text stays selected for copying.
    const changes = rows.map((row, index) => (row === drawn[index] ? "" : `\x1b[${index + 1}H\x1b[2K${row}`));
    stdout.write(`${drawn.length === 0 ? "\x1b[2J" : ""}${changes.join("")}`);
    drawn = rows;
  };
  const redraw = (): void => {
    drawn = [];
    draw();
  };
  const announce = announcer(inbox.pending, (text) => {
    if (!notify || stop.signal.aborted) return;
    stdout.write(BELL);
    notifyDesktop(text);
  });

  stdin.setRawMode(true);
  stdout.write(ENTER);
  const leave = (): void => void stdout.write(LEAVE);
  // A crash must not leave the terminal without its cursor.
  process.once("exit", leave);
  readKeyboard(stdin, (input) => {
    const key = "key" in input && input.key;
    if (key === "Ctrl-c" || (key === "q" && !inbox.prompt)) return stop.abort();
    if (key === "Ctrl-l") return redraw();
    void inbox.take(input).then(draw);
    draw();
  });
  stdout.on("resize", redraw);
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stop.abort());
  const clock = setInterval(draw, REDRAW_MS);
  try {
    await follow(client, inbox, announce, stop.signal);
  } finally {
    stop.abort();
    clearInterval(clock);
    process.off("exit", leave);
    leave();
    stdin.setRawMode(false).pause();
  }
}
