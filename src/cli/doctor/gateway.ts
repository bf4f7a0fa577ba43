import { hostname } from "node:os";
import { type Adapter, ChannelError } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { suggest } from "../../config/diagnostics.ts";
import { HOST_KINDS, matchesHost } from "../../core/routing/hosts.ts";
import type { GatewaySurvey, Read } from "../../model/gateway-survey.ts";
import { type Finding, mendOf, ok, problem } from "./finding.ts";
import { checkOwnBots, limitingRules } from "./openclaw-approvers.ts";
import { checkHost, checkSessions } from "./openclaw-unasked.ts";

/** Stands in for a config that could not be read, so that a host is blamed only for what is true under any config. */
const ASKING = { path: "", content: { tools: { exec: { mode: "ask" } } } };

/** A part that could not be read is a warning, so that silence always means that it was checked. */
function whenRead<T>(subject: string, what: string, part: Read<T>, check: (part: T) => Finding[]): Finding[] {
  if (!(part instanceof ChannelError)) return check(part);
  return [problem("warning", subject, `${what} could not be checked: ${part.message}`, mendOf(part))];
}

function checkOperators(config: Config, subject: string, devices: string[]): Finding[] {
  const rules = limitingRules(config);
  const paired = devices.length > 0 ? `, and so can these paired devices: ${devices.join(", ")}` : "";
  return rules ? [ok(subject, `whoever has its token or password can answer past ${rules}${paired}`)] : [];
}

/** The ways round Countersign that a running gateway and its nodes leave open. */
export function checkGateway(
  config: Config,
  subject: string,
  survey: GatewaySurvey,
  adapters: readonly Adapter[],
): Finding[] {
  const openclaw = survey.config instanceof ChannelError ? ASKING : survey.config;
  const own = survey.approvals instanceof ChannelError ? undefined : survey.approvals;
  return [
    ...whenRead(subject, "its config", survey.config, (read) => checkOwnBots(config, read, adapters, subject)),
    ...whenRead(subject, "its paired devices", survey.operators, (devices) => checkOperators(config, subject, devices)),
    ...whenRead(subject, "its approvals", survey.approvals, (read) => checkHost(subject, "gateway", openclaw, read)),
    ...whenRead(subject, "its nodes", survey.nodes, (nodes) =>
      nodes.flatMap(({ name, approvals }) => {
        const node = `${subject} node ${name}`;
        return approvals
          ? whenRead(node, "its approvals", approvals, (read) => checkHost(node, "node", openclaw, read, own))
          : [];
      }),
    ),
    ...whenRead(subject, "its sessions", survey.fullSessions, (keys) => checkSessions(subject, keys)),
  ];
}

/** Finds nothing unless the nodes of every gateway are known. */
export function checkRuleHosts({ gateways, rules }: Config, surveys: readonly GatewaySurvey[]): Finding[] {
  const lists = surveys.flatMap(({ nodes }) => (nodes instanceof ChannelError ? [] : [nodes]));
  if (lists.length === 0 || lists.length < Object.keys(gateways).length) return [];
  const nodes = lists.flat();
  const names = [...HOST_KINDS, ...nodes.map(({ name }) => name)];
  const isKnown = (host: string): boolean =>
    [...HOST_KINDS, hostname()].includes(host) ||
    nodes.some((node) => matchesHost([host], { host: `node ${node.id}`, node }));
  return rules.flatMap(({ name, match }) =>
    (match.host ?? [])
      .filter((host) => !isKnown(host))
      .map((host) =>
        problem(
          "warning",
          `rule ${name}`,
          `no gateway has the host ${JSON.stringify(host)}, so only a hook or a client on a machine of that name can match it`,
          suggest(host, names),
        ),
      ),
  );
}
