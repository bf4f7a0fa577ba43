import { type Adapter, ChannelError } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { ConfigError } from "../../model/config-file.ts";
import type { GatewaySurvey } from "../../model/gateway-survey.ts";
import { type Finding, fromKey, ok, problem } from "./finding.ts";
import { checkOwnBots } from "./openclaw-approvers.ts";
import {
  type OpenClawConfig,
  readOpenClaw,
  SHARED_BOT,
  sharedCredential,
  usualOpenClawPath,
} from "./openclaw-config.ts";
import { checkRequested, UNKNOWN_HOST } from "./openclaw-unasked.ts";
import { filledIn } from "./openclaw-values.ts";

/** A gateway hides its bots' tokens, so only the file shows this. */
function sharedBots(config: Config, openclaw: OpenClawConfig): Finding[] {
  return config.accounts.flatMap((account) => {
    const key = sharedCredential(openclaw, account);
    return key ? problem("failure", `${account.path}.${key}`, SHARED_BOT.cause, SHARED_BOT.mend) : [];
  });
}

function checkSettings(config: Config, openclaw: OpenClawConfig, adapters: readonly Adapter[]): Finding[] {
  if (Object.keys(config.gateways).length === 0) {
    const cause = "no gateway is configured, so none of OpenClaw's requests arrive here";
    return [problem("warning", "sources.openclaw", cause, "add the gateway's url and token there")];
  }
  return [...checkOwnBots(config, openclaw, adapters, "OpenClaw's"), ...checkRequested(openclaw)];
}

/** Checks OpenClaw's config file. What a running gateway says comes first, unless `flag` names another file than its own. */
export function checkOpenClaw(
  config: Config,
  adapters: readonly Adapter[],
  flag: string | undefined,
  surveys: readonly GatewaySurvey[],
): Finding[] {
  const path = flag ?? usualOpenClawPath();
  if (path === undefined) return [];
  try {
    const openclaw = readOpenClaw(path);
    const livePaths = surveys.flatMap((survey) => (survey.config instanceof ChannelError ? [] : survey.config.path));
    const isSurveyed = flag === undefined ? livePaths.length > 0 : livePaths.includes(openclaw.path);
    const shared = sharedBots(config, openclaw);
    return [
      ...(shared.length > 0 ? shared : [ok(path, "it shares no bot with Countersign")]),
      ...(isSurveyed ? [] : checkSettings(config, filledIn(openclaw), adapters)),
      ...(surveys.length === 0 && Object.keys(config.gateways).length > 0 ? [UNKNOWN_HOST] : []),
    ];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const level = flag === undefined ? "warning" : "failure";
    return error.findings.map((finding) => fromKey(level, finding, path));
  }
}
