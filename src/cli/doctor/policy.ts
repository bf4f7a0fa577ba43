import { lintApprovals } from "../../agents/policy-files/approvals-lint.ts";
import { addMissingProfiles, policyFindings } from "../../agents/policy-files/findings.ts";
import { approvalsPath, readApprovalsText, readLayers } from "../../agents/policy-files/read.ts";
import { ConfigError } from "../../model/config-file.ts";
import { ApprovalsFileError, parseStoredApprovals } from "../../policy/approvals-file.ts";
import { effectivePolicy, namedAgents, type Policy } from "../../policy/effective.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { type Finding, fromKey, ok, problem } from "./finding.ts";

function summary(policy: Policy): string {
  const { security, ask, askFallback, preset } = policy.settings;
  const lists = (["denylist", "asklist"] as const).filter((list) => policy[list].length > 0);
  return [
    `security ${security.value}, ask ${ask.value}, askFallback ${askFallback.value}`,
    ...(preset.value === "none" ? [] : [`preset ${preset.value}`]),
    ...lists.map((list) => `${policy[list].length} on the ${list}`),
  ].join(", ");
}

function review(configFlag: string | undefined, stateDir: string, fix: boolean): Finding[] {
  const isFixing = fix && policyFindings(readLayers(configFlag, stateDir)).some(({ fixable }) => fixable);
  const added = isFixing ? addMissingProfiles(configFlag, stateDir) : [];
  const layers = readLayers(configFlag, stateDir);
  const forAll = summary(effectivePolicy(layers, EVERY_AGENT));
  const differing = namedAgents(layers)
    .map((id) => [id, summary(effectivePolicy(layers, id))])
    .filter(([, own]) => own !== forAll);
  const path = approvalsPath(stateDir);
  const mistakes = lintApprovals(parseStoredApprovals(readApprovalsText(path), path), namedAgents(layers));
  return [
    ok("exec policy", forAll),
    ...differing.map(([id, own]) => ok("exec policy", `agent ${id}: ${own}`)),
    ...added.map(
      (name): Finding => ({
        status: "fixed",
        subject: `tools.exec.safeBinProfiles.${name}`,
        message: "added as an empty profile, which allows no arguments",
      }),
    ),
    ...mistakes.map(({ key, message }) => fromKey("warning", { key: `approvals file: ${key}`, message }, path)),
    ...policyFindings(layers).map(({ key, message, fixable }) =>
      fromKey(
        "warning",
        { key, message: fixable ? `${message}, or run countersign doctor --fix` : message },
        layers.configPath,
      ),
    ),
  ];
}

export function checkPolicy(configFlag: string | undefined, stateDir: string, fix: boolean): Finding[] {
  try {
    return review(configFlag, stateDir, fix);
  } catch (error) {
    // The config's own check lists these.
    if (error instanceof ConfigError) return [];
    if (!(error instanceof ApprovalsFileError)) {
      const [first = ""] = (error as Error).message.split("\n  ");
      return [problem("failure", "exec policy", first, "check that this user may write the config and its folder")];
    }
    const mend = "correct it; until then no command is allowed on this host";
    return error.faults.map((fault) => problem("failure", approvalsPath(stateDir), fault, mend));
  }
}
