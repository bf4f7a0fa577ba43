import { existsSync } from "node:fs";
import { renderUnicodeCompact } from "uqr";
import { describeFinding } from "../../base/finding.ts";
import { stateFolder } from "../../base/paths.ts";
import type { Adapter } from "../../channel/index.ts";
import { suggest } from "../../config/diagnostics.ts";
import { configPath, parseConfigFile } from "../../config/file.ts";
import { type Keys, keysAt, withValue } from "../../config/keys.ts";
import { DECIDED, describeActor } from "../../core/cards/wording.ts";
import { finalAnswerOf } from "../../model/approval.ts";
import { BUILT_IN, configure } from "../../platforms.ts";
import { storeLocation } from "../../store/open.ts";
import { lockSqlite } from "../../store/sqlite-lock.ts";
import { examine } from "../doctor/examine.ts";
import { type OpenClawConfig, readOpenClaw, usualOpenClawPath } from "../doctor/openclaw-config.ts";
import { approverIds, standInOf, withApprovers } from "./approvers.ts";
import { setUpBot, withSettings } from "./bot.ts";
import { offerAgents } from "./connect.ts";
import { Cancelled, Dialogue } from "./dialogue.ts";
import { Draft } from "./draft.ts";
import { carryOver } from "./from-openclaw.ts";
import { loadPlan, type Plan, type PlannedConfig } from "./plan.ts";
import { type Existing, save, textAt } from "./save.ts";
import { describeSender, Trial } from "./trial.ts";

export interface InitOptions {
  config?: string;
  channel?: string;
  set?: string[];
  approver?: string[];
  fromOpenclaw?: string;
  port?: number;
  add?: boolean;
  force?: boolean;
  testCard: boolean;
  timeout: number;
}

interface Context {
  options: InitOptions;
  dialogue: Dialogue;
  draft: Draft;
  trial: Trial;
  stateDir: string;
  path: string;
}

const EXIT = { done: 0, unanswered: 3, cancelled: 130 };
const CHECK_WITHIN_MS = 10_000;
const PLATFORMS = BUILT_IN.filter(({ setup }) => setup);

async function readExisting({ options, dialogue, path }: Context): Promise<Existing> {
  const text = textAt(path);
  if (text === undefined || options.force) return { text };
  if (!options.add) {
    if (!dialogue.canAsk)
      throw new Error(`${path} exists. Give --add to add to it, or --force to replace it and keep a copy`);
    const choice = await dialogue.choose(`${path} exists.`, {
      add: "Add to it",
      leave: "Leave it, and stop",
      replace: "Replace it, and keep a copy",
    });
    if (choice === "leave") throw new Cancelled();
    if (choice === "replace") return { text };
  }
  const file = parseConfigFile(path);
  await configure(file, { needs: (key) => key === "store.url" });
  return { text, content: keysAt(file.content) };
}

/** Checked before the first question, so that nobody answers them all only to be refused. */
function refuseRunningServer({ options, stateDir }: Context, { content }: Existing): void {
  const location = storeLocation(undefined, stateDir);
  if ((options.approver && !options.testCard) || keysAt(content, "store").url || !existsSync(location)) return;
  try {
    lockSqlite(location).close();
  } catch {
    throw new Error("A server is running here, and init must run one of its own. Stop it, and run init again");
  }
}

/** OpenClaw's config is read even without --from-openclaw, so that its bots are not taken over by mistake. */
function findOpenClaw({ options: { fromOpenclaw }, dialogue }: Context): OpenClawConfig | undefined {
  if (fromOpenclaw !== undefined) return readOpenClaw(fromOpenclaw);
  const path = usualOpenClawPath();
  try {
    return path === undefined ? undefined : readOpenClaw(path);
  } catch (error) {
    dialogue.tell("warn", (error as Error).message, "So init cannot check that OpenClaw does not use the same bot.");
    return undefined;
  }
}

async function startingContent(
  { options, dialogue }: Context,
  openclaw: OpenClawConfig | undefined,
  existing: Keys | undefined,
): Promise<Keys> {
  if (!openclaw) return existing ?? {};
  const isGuided = dialogue.canAsk && options.channel === undefined && !existing;
  const question = `Carry over the gateway and the approval settings in ${openclaw.path}?`;
  if (options.fromOpenclaw === undefined && !(isGuided && (await dialogue.confirm(question)))) return existing ?? {};

  const { content, taken, left } = carryOver(openclaw, PLATFORMS, existing);
  const list = (items: string[]): string[] => items.map((item) => `  ${item}`);
  if (taken.length > 0) dialogue.tell("success", `Carried over from ${openclaw.path}:`, ...list(taken));
  if (left.length > 0) dialogue.tell("info", "Left behind:", ...list(left.map(describeFinding)));
  return content;
}

async function choosePlatform({ options, dialogue, draft }: Context): Promise<Adapter> {
  const titles = Object.fromEntries(PLATFORMS.map(({ name, title }) => [name, title]));
  const names = Object.keys(titles);
  if (options.channel === undefined && !dialogue.canAsk) {
    throw new Error(`There is no terminal to ask in. Give --channel, with one of: ${names.join(", ")}`);
  }
  const name = options.channel ?? (await dialogue.choose("Where should cards go?", titles, draft.lastChannel));
  const adapter = PLATFORMS.find((each) => each.name === name.trim().toLowerCase());
  if (!adapter) throw new Error(`--channel names no platform; ${suggest(name, names)}`);
  return adapter;
}

function withPort({ options: { port } }: Context, content: Keys): Keys {
  return port === undefined ? content : withValue(content, ["server", "port"], port);
}

function firstPlan(context: Context, content: Keys, adapter: Adapter): Plan {
  const { options, path } = context;
  const { enabled, ...own } = keysAt(content, "channels", adapter.name);
  if (own.accounts) throw new Error(`channels.${adapter.name} has several accounts, so edit it by hand in ${path}`);
  // An account that is already configured does not get new defaults.
  const hasBot = adapter.credentials.some((key) => key in own);
  const channels = { ...keysAt(content, "channels"), [adapter.name]: { ...(!hasBot && adapter.setup?.keys), ...own } };
  return withSettings({ path, content: { ...withPort(context, content), channels }, adapter }, options.set ?? []);
}

async function isTestCardAnswered({ trial, dialogue }: Context, plan: Plan, ids: string[]): Promise<boolean> {
  const approval = await trial.sendTestCard(plan, ids);
  const verdict = finalAnswerOf(approval);
  if (verdict) dialogue.tell("success", `${DECIDED[verdict.decision]} by ${describeActor(verdict.actor)}. It works.`);
  else dialogue.tell("error", `The test card ended as ${approval.outcome?.status}.`);
  return verdict !== null;
}

/** Shows what `doctor` would find, except that the server is not running yet. The agents come next. */
async function showFindings({ options, dialogue, stateDir, path }: Context): Promise<void> {
  const report = await dialogue.wait(
    examine({ config: path, stateDir, openclaw: options.fromOpenclaw, timeoutMs: CHECK_WITHIN_MS }),
  );
  for (const finding of report) {
    if (!("mend" in finding) || finding.subject === "server" || finding.area === "hooks") continue;
    dialogue.tell("warn", `${finding.subject}: ${finding.message}`, `To fix: ${finding.mend}`);
  }
}

/** Whether all that is wanted is OpenClaw's settings, in a config that has a bot already. */
function onlyImports({ options }: Context, { content }: Existing): boolean {
  const hasBot = PLATFORMS.some(
    ({ name }) => name in keysAt(content, "channels") && keysAt(content, "channels", name).enabled !== false,
  );
  return hasBot && options.fromOpenclaw !== undefined && !(options.channel ?? options.set ?? options.approver);
}

async function prepareImport(context: Context, existing: Existing): Promise<PlannedConfig> {
  const content = withPort(context, await startingContent(context, findOpenClaw(context), existing.content));
  const plan = { path: context.path, content };
  await configure(plan, { needs: () => false });
  return plan;
}

async function prepare(context: Context, existing: Existing): Promise<{ plan: Plan; ids: string[] }> {
  const { options, dialogue, trial } = context;
  refuseRunningServer(context, existing);
  const openclaw = findOpenClaw(context);
  const content = await startingContent(context, openclaw, existing.content);
  const adapter = await choosePlatform(context);
  const ids = approverIds(adapter, options.approver ?? []);

  const { plan, bot } = await setUpBot(firstPlan(context, content, adapter), { ...context, openclaw });
  dialogue.tell("success", `Signed in as ${bot.name ?? "the bot"}.`);
  if (ids.length === 0 && adapter.secretIds) {
    const { secret, link, steps } = adapter.secretIds.invite((await loadPlan(plan)).account.settings);
    dialogue.tell("step", renderUnicodeCompact(link, { border: 2 }), ...steps);
    ids.push(secret);
  } else if (ids.length === 0) {
    const sender = await trial.learnApprover(plan, bot);
    dialogue.tell("success", `${describeSender(sender)} is the approver.`);
    ids.push(sender.id);
  }
  const approvers = adapter.secretIds ? ids.map((ref) => standInOf(plan, ref)) : ids;
  return { plan: await withApprovers(plan, ids), ids: approvers };
}

/** Guides the user from no config to an answered test card. Returns the exit code. */
export async function init(options: InitOptions): Promise<number> {
  const stateDir = stateFolder();
  const path = configPath(options.config, stateDir);
  const dialogue = new Dialogue();
  const draft = new Draft(stateDir);
  const trial = new Trial({ dialogue, stateDir, timeoutMs: options.timeout });
  const context = { options, dialogue, draft, trial, stateDir, path };
  const serve = `countersign serve${options.config ? ` --config ${path}` : ""}`;
  let isSaved = false;

  dialogue.frame("intro", "Set up Countersign");
  try {
    const existing = await readExisting(context);
    const bot = onlyImports(context, existing) ? undefined : await prepare(context, existing);
    const { secrets, backup } = save(bot?.plan ?? (await prepareImport(context, existing)), existing, stateDir);
    isSaved = true;
    if (bot) draft.forget(bot.plan.adapter.name);
    dialogue.tell(
      "success",
      `Saved ${path}`,
      ...secrets.map((file) => `A secret is in ${file}`),
      ...(backup ? [`The config as it was is in ${backup}`] : []),
    );

    const works = !bot || !options.testCard || (await isTestCardAnswered(context, bot.plan, bot.ids));
    await trial.close();
    await showFindings(context);
    await offerAgents(dialogue, options.config);
    dialogue.frame(
      "outro",
      works ? `To start: ${serve}` : `The config is saved. To try again: ${serve}, then countersign ask -- echo hi`,
    );
    return works ? EXIT.done : EXIT.unanswered;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    const kept = draft.lastChannel ? " The next countersign init offers your answers again." : "";
    dialogue.frame(
      "cancel",
      isSaved ? `Stopped. The config is saved. To start: ${serve}` : `Stopped. No config was written.${kept}`,
    );
    return EXIT.cancelled;
  } finally {
    await trial.close();
  }
}
