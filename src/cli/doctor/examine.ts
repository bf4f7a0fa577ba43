import { existsSync } from "node:fs";
import type { Finding as KeyFinding } from "../../base/finding.ts";
import { redact } from "../../base/log.ts";
import { ChannelError } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { configPath, readConfigFile } from "../../config/file.ts";
import { secretKeysOf } from "../../config/proxy.ts";
import { sourceScope } from "../../connections/source.ts";
import { ConfigError, type ConfigFile } from "../../model/config-file.ts";
import type { GatewaySurvey } from "../../model/gateway-survey.ts";
import { BUILT_IN, configure, type GatewayPlan, sourcesOf } from "../../platforms.ts";
import { checkAccount } from "./accounts.ts";
import { checkFiles } from "./files.ts";
import { type Finding, fromError, fromKey, ok, problem } from "./finding.ts";
import { checkGateway, checkRuleHosts } from "./gateway.ts";
import { checkHooks } from "./hooks.ts";
import { checkOpenClaw } from "./openclaw.ts";
import { checkPolicy } from "./policy.ts";
import { attempt, type ProbeContext, probeSource } from "./probe.ts";
import { checkRouting } from "./routing.ts";
import { checkRules } from "./rules.ts";
import { GATEWAY_SECRETS } from "./secret-keys.ts";
import { checkExposure, checkRunning } from "./server.ts";
import { checkStore } from "./store.ts";

export interface DoctorOptions {
  config?: string;
  stateDir: string;
  openclaw?: string;
  /** The one file whose hooks are checked. Default: each agent's user settings. */
  settings?: string;
  fix?: boolean;
  timeoutMs: number;
}

const AREAS = [
  "config",
  "files",
  "store",
  "server",
  "accounts",
  "sources",
  "routing",
  "rules",
  "policy",
  "hooks",
] as const;
type Area = (typeof AREAS)[number];
type Sections = Partial<Record<Area, Finding[]>>;
export type Report = ({ area: Area } & Finding)[];

interface Loaded {
  file: ConfigFile;
  /** Also set when the config's only fault is a secret that does not resolve. */
  config?: Config;
  errors: readonly KeyFinding[];
}

async function load({ config: flag, stateDir }: DoctorOptions): Promise<Loaded> {
  let file: ConfigFile | undefined;
  try {
    file = readConfigFile(flag, stateDir);
    return { file, config: await configure(file), errors: [] };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const config = file && (await configure(file, { needs: () => false }).catch(() => undefined));
    return { file: file ?? { path: configPath(flag, stateDir), content: {} }, config, errors: error.findings };
  }
}

function checkConfig({ file: { path }, config, errors }: Loaded): Finding[] {
  const findings = [
    ...errors.map((error) => fromKey("failure", error, path)),
    ...(config?.warnings ?? []).map((warning) => fromKey("warning", warning, path)),
  ];
  if (!config) {
    const mend = "fix the above, and run countersign doctor again";
    return [...findings, problem("warning", path, "the checks that need a config were skipped", mend)];
  }
  if (!existsSync(path)) {
    return [problem("warning", path, "there is no config, so cards go only to the terminal", "run countersign init")];
  }
  return errors.length > 0 ? findings : [ok(path, "it loads"), ...findings];
}

interface Links {
  sections: Sections;
  /** One for each gateway that answered. */
  surveys: GatewaySurvey[];
}

async function checkSource(
  config: Config,
  plan: GatewayPlan,
  context: ProbeContext,
): Promise<{ findings: Finding[]; survey?: GatewaySurvey }> {
  const subject = plan.connectionName;
  const found = await probeSource(plan, context);
  if (found instanceof ChannelError) return { findings: [fromError("failure", subject, found)] };
  const survey = await plan.survey(context.state(sourceScope(plan)), (call) => attempt(call, context));
  if (survey instanceof ChannelError) return { findings: [fromError("failure", subject, survey)] };
  return { findings: [ok(subject, found), ...checkGateway(config, subject, survey, BUILT_IN)], survey };
}

/** Runs the checks that need the network, in parallel. An account or source whose secret is missing is skipped. */
async function checkLinks(config: Config, unresolved: string[], options: DoctorOptions): Promise<Links> {
  if (unresolved.includes("store.url")) return { sections: {}, surveys: [] };
  const store = await checkStore(config, options.stateDir);
  const context = { state: store.state, secrets: config.secrets, timeoutMs: options.timeoutMs };
  const accounts = config.accounts
    .filter(({ path, adapter }) => !secretKeysOf(adapter).some((key) => unresolved.includes(`${path}.${key}`)))
    .filter(({ channel }) => !unresolved.includes(`channels.${channel}.proxy`))
    .map((account) => checkAccount(config, account, context));
  const sources = sourcesOf(config)
    .filter(({ name }) => !GATEWAY_SECRETS.some((key) => unresolved.includes(`sources.openclaw.${name}.${key}`)))
    .map((plan) => checkSource(config, plan, context));
  const [ofAccounts, ofSources] = await Promise.all([Promise.all(accounts), Promise.all(sources)]).finally(store.close);
  return {
    sections: {
      store: [store.finding],
      accounts: ofAccounts.flat(),
      sources: ofSources.flatMap(({ findings }) => findings),
    },
    surveys: ofSources.flatMap(({ survey }) => survey ?? []),
  };
}

async function checkLoaded(config: Config, errors: readonly KeyFinding[], options: DoctorOptions): Promise<Sections> {
  const unresolved = errors.map(({ key }) => key);
  const [{ sections, surveys }, running] = await Promise.all([
    checkLinks(config, unresolved, options),
    checkRunning(options.stateDir, options.timeoutMs),
  ]);
  return {
    ...sections,
    server: [running, ...checkExposure(config)],
    sources: [...(sections.sources ?? []), ...checkOpenClaw(config, BUILT_IN, options.openclaw, surveys)],
    routing: checkRouting(config),
    rules: [...checkRules(config), ...checkRuleHosts(config, surveys)],
  };
}

/** Runs every check that the config's state allows. */
export async function examine(options: DoctorOptions): Promise<Report> {
  const { stateDir, fix = false } = options;
  const loaded = await load(options);
  const { file, config, errors } = loaded;
  const adapters = [...BUILT_IN, ...(config?.accounts ?? []).map(({ adapter }) => adapter)];
  const sections: Sections = {
    config: checkConfig(loaded),
    files: checkFiles(file, stateDir, adapters, fix),
    policy: checkPolicy(options.config, stateDir, fix),
    hooks: await checkHooks(options.settings, options.timeoutMs),
    ...(config && (await checkLoaded(config, errors, options))),
  };
  const clean = (text: string): string => redact(text, config?.secrets ?? []);
  return AREAS.flatMap((area) =>
    (sections[area] ?? []).map((finding) => ({
      area,
      ...finding,
      subject: clean(finding.subject),
      message: clean(finding.message),
      ...("mend" in finding && { mend: clean(finding.mend) }),
    })),
  );
}
