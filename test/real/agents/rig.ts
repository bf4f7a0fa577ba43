import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { quote } from "../../../src/policy/shell/words.ts";
import { startScriptedModel } from "../../fakes/model.ts";
import { BIN } from "../../process.ts";
import { scratchFolder, startRig, TOKENS } from "../../rig.ts";
import { telegramScene } from "../../scene.ts";
import { startNetwork } from "./network.ts";
import { installed, PROGRAMS } from "./programs.ts";
import { openTerminal } from "./terminal.ts";

/** A scratch machine. Paths start with `home/`, or with `work/`, which is a Git repository and where commands start. */
function makeFolders() {
  const root = scratchFolder();
  const at = (path) => join(root, path);
  for (const folder of ["bin", "home/.countersign", "tmp", "work"]) mkdirSync(at(folder), { recursive: true });
  execFileSync("git", ["init", "--quiet", "--initial-branch=main", at("work")], { env: { PATH: process.env.PATH } });
  return {
    at,
    exists: (path) => existsSync(at(path)),
    read: (path) => readFileSync(at(path), "utf8"),
    /** Anything but a string is written as JSON. */
    write(path, content) {
      mkdirSync(dirname(at(path)), { recursive: true });
      writeFileSync(at(path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
    },
  };
}

/** A Countersign server whose approver is on a fake Telegram. */
async function startServer(configure) {
  const chat = await telegramScene();
  const server = await startRig({ channels: chat.channels(), ...configure(chat) });
  const dm = chat.dm(chat.lead);
  const messages = () => chat.fake.messages(dm);

  /** Waits for an open card that has this text. */
  async function card(text = "") {
    const find = () => messages().find((message) => message.offers.length > 0 && message.text.includes(text));
    await expect.poll(find, { timeout: 120_000, message: `an open card with "${text}"` }).toBeDefined();
    const shown = { ...find() };
    const { id, shortId } = (await server.ops.list()).items.find(({ shortId }) => shown.text.includes(shortId));
    const closed = () => chat.closed(dm, shown);
    return {
      text: shown.text,
      record: await server.ops.get(id),
      /** Waits until the card has lost its buttons, and gives its text. */
      closed,
      shows: (part) => expect.poll(() => messages().find((message) => message.id === shown.id).text).toMatch(part),
      press: (decision) => chat.fake.press(chat.lead, shown, decision).then(closed),
      deny: (reason) => chat.say(chat.lead, dm, `/approve ${shortId} deny ${reason}`).then(closed),
    };
  }
  return { server, chat, messages, card, requests: async () => (await server.ops.list()).items };
}

/**
 * A real agent with a scratch home and a dummy key, on a network where it reaches only the scripted model and a
 * Countersign server. `program` is a key of PROGRAMS. It is on the PATH there, with `countersign` and `node`.
 * `config` is the agent's machine's own, with its policy. `server` gives more of the server's config.
 */
export async function startAgent(program, { config, server: configure = (_chat) => ({}) } = {}) {
  const folders = makeFolders();
  const { at, write } = folders;
  symlinkSync(installed(program), at(`bin/${program}`));
  symlinkSync(process.execPath, at("bin/node"));
  writeFileSync(at("bin/countersign"), `#!/bin/sh\nexec node ${quote(BIN)} "$@"\n`, { mode: 0o755 });
  if (config) write("home/.countersign/config.json5", config);

  const model = await startScriptedModel();
  onTestFinished(model.close);
  const approvals = await startServer(configure);
  const { server } = approvals;
  const network = await startNetwork();
  // The server's address inside stays the same over a restart.
  const serverUrl = server.url;
  const forwardServer = () => network.forward(() => server.url, Number(new URL(serverUrl).port));
  let closeServerPort = await forwardServer();
  await network.forward(() => model.url);

  const offline = PROGRAMS[program](model.url, at("work"));
  for (const [path, content] of Object.entries(offline.files)) write(`home/${path}`, content);
  const env = {
    PATH: `${at("bin")}:/usr/bin:/bin`,
    HOME: at("home"),
    TMPDIR: at("tmp"),
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    COUNTERSIGN_URL: serverUrl,
    COUNTERSIGN_TOKEN: TOKENS.agent,
    ...offline.env,
  };
  const placed = (options) => ({ cwd: options?.cwd ?? at("work"), env: { ...env, ...options?.env } });

  /** Starts any command inside, with pipes for its standard streams. */
  function start(argv, options?) {
    const [enter, ...words] = [...network.enter, ...argv];
    return spawn(enter, words, placed(options));
  }

  /** Runs any command inside to its end. */
  async function run(argv, options?) {
    const child = start(argv, options);
    child.stdin.end(options?.input);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const [code] = await once(child, "close");
    return { code, ...output };
  }

  return {
    ...folders,
    ...approvals,
    env,
    network,
    /** `script(...turns)` gives `{ prompt, heard, finished, lastWords }`. A turn is a tool call, or a list of them. */
    script: model.script,
    /** A call of this agent's shell tool, for a script. */
    shell: (command, reason = "The task needs it") => offline.shell(command, reason),
    spawn: start,
    run,
    /** Runs a command of Countersign's inside, which must succeed, and gives what it printed. */
    async countersign(...args) {
      const { code, stdout, stderr } = await run(["countersign", ...args]);
      expect(code, stderr).toBe(0);
      return stdout;
    },
    /** Has the agent play a script with no terminal. Await it after answering the cards. */
    headless: (script, args = [], options?) => run([program, ...offline.headless(script.prompt, args)], options),
    terminal: (argv = [program], options?) => openTerminal(network, argv, placed(options)),
    /** Connections to the server are refused until `serverUp`. */
    async serverDown() {
      closeServerPort();
      await server.stop();
    },
    async serverUp() {
      await server.start();
      closeServerPort = await forwardServer();
    },
  };
}
