import {
  type Account,
  type CardDelay,
  type Config,
  concealed,
  directTo,
  findAccount,
  parseTarget,
} from "../../config/config.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { accountKey, addressKey, type Target } from "../../model/target.ts";
import { failedFilter } from "./filters.ts";

export interface Destination extends Target {
  /** The config keys that lead here. */
  because: string;
  delay?: CardDelay;
}

/** A config key that gave no destination, and why. */
export interface Exclusion {
  key: string;
  why: string;
}

export interface Routing {
  destinations: Destination[];
  excluded: Exclusion[];
}

type Step = Destination | Exclusion;

/** The account that a request came from. If that account is not configured here, the channel's default is used. */
export function originAccount({ accounts }: Config, { origin }: ApprovalRequest): Account | undefined {
  return origin && (findAccount(accounts, origin.channel, origin.accountId) ?? findAccount(accounts, origin.channel));
}

export function originTarget(config: Config, request: ApprovalRequest): Target | undefined {
  const account = originAccount(config, request);
  return account && request.origin && parseTarget(account, request.origin.to, request.origin.threadId);
}

/** Where a notice goes if no card arrives. It can only be answered by typing, so a notification cannot be one. */
export function noticeTarget(config: Config, request: ApprovalRequest): Target | undefined {
  return originAccount(config, request)?.adapter.capabilities?.notifications
    ? undefined
    : originTarget(config, request);
}

/**
 * If the request names a secret id as its origin, this puts the stand-in there. Call it before the request is kept.
 * The id stays a secret while its channel is switched off.
 */
export function concealOrigin({ adapters }: Config, request: ApprovalRequest): ApprovalRequest {
  const adapter = adapters.find(({ name }) => name === request.origin?.channel.trim().toLowerCase());
  if (!request.origin || !adapter?.secretIds) return request;
  return { ...request, origin: { ...request.origin, to: concealed(adapter, request.origin.to) } };
}

/** Where a request goes, and why it goes nowhere else. */
export function route(config: Config, request: ApprovalRequest): Routing {
  const platforms = Map.groupBy(config.accounts, ({ channel }) => channel);
  const steps = [
    ...forward(config, request),
    ...[...platforms.values()].flatMap((accounts) => deliverNatively(config, accounts, request)),
  ];

  const destinations = new Map<string, Destination>();
  for (const step of steps.filter((each) => "address" in each)) {
    const key = accountKey(step) + addressKey(step);
    const earlier = destinations.get(key);
    destinations.set(key, earlier ? merged(earlier, step) : step);
  }
  return { destinations: [...destinations.values()], excluded: steps.filter((step) => "why" in step) };
}

/** Where two routes lead to one chat, the shorter delay holds. */
function merged(earlier: Destination, later: Destination): Destination {
  const { delay } = (later.delay?.ms ?? 0) < (earlier.delay?.ms ?? 0) ? later : earlier;
  return { ...earlier, because: `${earlier.because}, ${later.because}`, delay };
}

/** Gives each destination the delay of its route, or else that of its account. */
function withDelay({ accounts }: Config, steps: Step[], ofRoute: CardDelay | undefined): Step[] {
  return steps.map((step) => {
    if ("why" in step) return step;
    const delay = ofRoute ?? findAccount(accounts, step.channel, step.accountId)?.delay;
    return delay?.ms ? { ...step, delay } : step;
  });
}

function toOrigin(config: Config, request: ApprovalRequest, key: string): Step {
  const target = originTarget(config, request);
  if (target) return { ...target, because: key };
  if (!request.origin) return { key, why: "the request has no origin chat" };
  const account = originAccount(config, request);
  const why = account
    ? `the origin is not a ${account.adapter.title} address`
    : "the origin's channel is not configured";
  return { key, why };
}

function forward(config: Config, request: ApprovalRequest): Step[] {
  const key = `approvals.${request.kind}`;
  const forwarding = config.approvals[request.kind];
  if (!forwarding.enabled) return [{ key: `${key}.enabled`, why: "forwarding is off" }];
  const filter = failedFilter(forwarding, request);
  if (filter) return [{ key: `${key}.${filter}`, why: "the request does not pass it" }];

  const targets = forwarding.targets.map((target) => ({ ...target, because: `${key}.targets` }));
  const steps = [
    ...(forwarding.mode === "targets" ? [] : [toOrigin(config, request, `${key}.mode`)]),
    ...(forwarding.mode === "session" ? [] : targets),
  ];
  return withDelay(config, steps, forwarding.delay);
}

function whyNotNative({ native, approvers, path }: Account, request: ApprovalRequest): Exclusion | undefined {
  if (!native) return { key: path, why: "this platform is reached only by forwarding" };
  if (!native.enabled) return { key: `${path}.execApprovals.enabled`, why: "native delivery is off" };
  const { key, ids } = approvers[request.kind];
  if (ids.length === 0) return { key, why: `it names no ${request.kind} approver` };
  const filter = failedFilter(native, request);
  return filter && { key: `${path}.execApprovals.${filter}`, why: "the request does not pass it" };
}

/** On each platform, only one account delivers natively: the origin's, or else the first that accepts the request. */
function deliverNatively(config: Config, accounts: Account[], request: ApprovalRequest): Step[] {
  const origin = accounts.find((account) => account === originAccount(config, request));
  const steps: Step[] = [];
  let chosen = origin;
  for (const account of accounts) {
    const exclusion =
      chosen && chosen !== account
        ? {
            key: account.path,
            why: `the account "${chosen.id}" ${origin ? "is the origin's" : "delivers"} on this platform`,
          }
        : whyNotNative(account, request);
    if (!exclusion) chosen = account;
    steps.push(...(exclusion ? [exclusion] : nativeSteps(config, account, request)));
  }
  return steps;
}

function nativeSteps(config: Config, account: Account, request: ApprovalRequest): Step[] {
  const target = account.native?.target;
  const { key: because, ids } = account.approvers[request.kind];
  const key = `${account.path}.execApprovals.target`;
  const dms = ids.map((id): Step => ({ ...directTo(account, id), because }));
  const chat =
    request.origin && request.origin.channel !== account.channel
      ? { key, why: "the origin chat is on another platform" }
      : toOrigin(config, request, key);
  const steps = [...(target === "dm" ? [] : [chat]), ...(target === "channel" ? [] : dms)];
  return withDelay(config, steps, account.native?.delay);
}
