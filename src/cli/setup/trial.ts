import { randomInt, randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../base/duration.ts";
import { safeLine } from "../../base/safe-line.ts";
import { pause } from "../../base/timing.ts";
import type { Adapter, ChatEvent, Sender } from "../../channel/index.ts";
import { URL_FILE } from "../../client/locate.ts";
import { directTo } from "../../config/config.ts";
import { keysAt } from "../../config/keys.ts";
import { withdraw } from "../../core/approvals/requester.ts";
import { raiseTestCard } from "../../core/approvals/test-card.ts";
import { waitForOutcome } from "../../core/approvals/wait.ts";
import type { Approval } from "../../model/approval.ts";
import type { ConfigFile } from "../../model/config-file.ts";
import { type Service, startService } from "../../service.ts";
import { deliveriesOf } from "../../store/deliveries.ts";
import { type Bot, webhookRoute } from "../doctor/probe.ts";
import type { Dialogue } from "./dialogue.ts";
import { accountKeysOf, loadPlan, type Plan } from "./plan.ts";

/** Only consonants, so that a phone does not autocorrect the code into a word. Ten of them cannot be guessed. */
const CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ";
const CLOSE_CARDS_MS = 10_000;
const LOOK_EVERY_MS = 100;
const NEVER_PRUNE_DAYS = 100_000;
const REQUESTER = "init";

const newCode = (): string =>
  [5, 5].map((length) => Array.from({ length }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("")).join("-");
const letters = (text: string): string => text.toUpperCase().replace(/[^A-Z\d]/g, "");

export const describeSender = ({ id, name }: Sender): string =>
  name && name !== id ? `${safeLine(name, 40)} (${id})` : id;

/** Only the new account runs: a gateway's real requests must not land on a server that is about to stop. */
function trialFile(plan: Plan): ConfigFile {
  const { path, content, adapter } = plan;
  const store = { ...keysAt(content, "store"), retentionDays: NEVER_PRUNE_DAYS };
  // Nobody is given this token. It only keeps the server from writing the local ones.
  const server = { ...keysAt(content, "server"), tokens: [{ name: REQUESTER, token: randomUUID(), scopes: ["read"] }] };
  // The bot may receive real answers that were given while no server ran, and a rule needs to know who gave them.
  const people = Object.entries(keysAt(content, "people")).flatMap(([name, person]) => {
    const ids = [keysAt(person).ids].flat().filter((id) => String(id).toLowerCase().startsWith(`${adapter.name}:`));
    return ids.length > 0 ? [[name, { ids }]] : [];
  });
  const channels = { [adapter.name]: accountKeysOf(plan) };
  return { path, content: { server, store, commands: content.commands, people: Object.fromEntries(people), channels } };
}

export interface TrialContext {
  dialogue: Dialogue;
  stateDir: string;
  timeoutMs: number;
}

/** Runs the real server on the real store, so that a device's keys and a chat's address are kept after setup. */
export class Trial {
  readonly #context: TrialContext;
  #service: Service | undefined;
  #onEvent: ((event: ChatEvent) => void) | undefined;

  constructor(context: TrialContext) {
    this.#context = context;
  }

  /** While a code is awaited, whoever invites the bot may be the approver. */
  #overheard(adapter: Adapter): Adapter {
    return {
      ...adapter,
      open: (settings, host) =>
        adapter.open(settings, {
          ...host,
          knows: (userId) => this.#onEvent !== undefined || host.knows(userId),
          receive: (event) => {
            this.#onEvent?.(event);
            return host.receive(event);
          },
        }),
    };
  }

  /** Resolves once the account is connected under this plan. */
  async #serve(plan: Plan): Promise<Service> {
    const { dialogue, stateDir, timeoutMs } = this.#context;
    const warn = (message: string): void => dialogue.tell("warn", message);
    const log = { debug() {}, info() {}, warn, error: warn };
    const file = trialFile(plan);
    await this.#service?.reload(() => file);
    this.#service ??= await startService({
      file,
      stateDir,
      log,
      isPartial: true,
      adapters: [this.#overheard(plan.adapter)],
    });

    const [running] = this.#service.context.connections.all;
    const until = performance.now() + timeoutMs;
    while (running?.supervisor.status.state !== "connected") {
      if (running?.supervisor.connectionError?.fault.kind === "permanent" || performance.now() > until) {
        throw new Error(`The bot could not connect to ${plan.adapter.title}. Fix that, and run init again`);
      }
      await dialogue.wait(pause(LOOK_EVERY_MS, dialogue.signal));
    }
    return this.#service;
  }

  /** The first person who sends the bot the code that is shown here. */
  async learnApprover(plan: Plan, bot: Bot): Promise<Sender> {
    const { dialogue, timeoutMs } = this.#context;
    const { adapter } = plan;
    const code = newCode();
    const found = Promise.withResolvers<Sender>();
    const mistaken = new Set<string>();
    // Ignore whatever arrives before the code is shown, without a warning: it may have been sent while no server ran.
    this.#onEvent = () => {};
    const { url } = await this.#serve(plan);

    this.#onEvent = (event) => {
      if (event.type !== "text" || !event.sender.human) return;
      const sent = letters(event.text).replace(/^WHOAMI/, "");
      if (sent === letters(code)) found.resolve(event.sender);
      else if (sent && !mistaken.has(event.sender.id)) {
        mistaken.add(event.sender.id);
        dialogue.tell("warn", `${describeSender(event.sender)} wrote to the bot, but not this code.`);
      }
    };
    const { account } = await loadPlan(plan);
    dialogue.tell(
      "step",
      ...(bot.takesWebhooks ? [`${adapter.title} must reach ${url}${webhookRoute(account)} through your proxy.`] : []),
      `To become the approver, send this to ${bot.name ?? "the bot"} in a private chat:`,
      "",
      `    ${adapter.commandPrefixes[0]}whoami ${code}`,
      "",
      "Waiting…",
    );
    const sender = await dialogue.wait(Promise.race([found.promise, pause(timeoutMs, dialogue.signal)]));
    this.#onEvent = undefined;
    if (sender) return sender;
    throw new Error(`The code did not arrive in ${formatDuration(timeoutMs)}. Run init again, or give --approver ID`);
  }

  /** Gives the request once it has ended and its cards are closed. Ctrl-C withdraws it. */
  async sendTestCard(plan: Plan, ids: readonly string[]): Promise<Approval> {
    const { dialogue, timeoutMs } = this.#context;
    const { core } = (await this.#serve(plan)).context;
    const { account } = await loadPlan(plan);
    const targets = ids.map((id) => directTo(account, id));
    const raised = await raiseTestCard(core, { from: "countersign init", requester: REQUESTER, targets, timeoutMs });
    if (raised.type !== "raised") throw new Error("Too many approvals are pending to send a test card");
    dialogue.tell("step", `A test card is on its way. Answer it in ${plan.adapter.title}.`);

    let approval = await waitForOutcome(core.store, raised.approval, Number.POSITIVE_INFINITY, dialogue.signal);
    if (!approval.outcome) {
      ({ approval } = await withdraw(core, approval, { channel: "token", id: REQUESTER, via: "api" }));
    }
    const closing = AbortSignal.timeout(CLOSE_CARDS_MS);
    while (!closing.aborted && (await deliveriesOf(core.store.db, approval.id)).some(({ dueAt }) => dueAt !== null)) {
      await pause(LOOK_EVERY_MS, closing);
    }
    dialogue.signal.throwIfAborted();
    return approval;
  }

  async close(): Promise<void> {
    const service = this.#service;
    this.#service = undefined;
    if (!service) return;
    await service.close();
    rmSync(join(this.#context.stateDir, URL_FILE), { force: true });
  }
}
