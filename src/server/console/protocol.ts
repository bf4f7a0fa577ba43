import type { ExecDefaults } from "../../agents/exec-defaults.ts";
import type { Rule } from "../../config/config.ts";
import type { FailedReload } from "../../connections/replica-status.ts";
import type { Explanation } from "../../core/access/explain.ts";
import type { ConnectionStatus } from "../../model/api.ts";
import type { GrantScope, Kind } from "../../model/terms.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import type { Settings } from "../../policy/effective.ts";
import type { Knobs, ListName } from "../../policy/knobs.ts";
import type { RemotePolicy } from "../../policy/remote/types.ts";
import type { EntryRule, ScopeEdit } from "../../policy/scope-edit.ts";

// The types that the console's page and its private routes exchange. They ship together, so this is not a public API.

export const KEY_HEADER = "x-console-key";

export interface SessionView {
  /** The token's name. */
  name: string;
  person: string | null;
  mayDecide: boolean;
  isAdmin: boolean;
  commandHighlighting: boolean;
  /** The server's clock, which deadlines are measured by. */
  now: number;
}

/** How long each grant that a request offers would last, in ms. */
export type OfferDurations = Partial<Record<GrantScope, number>>;

export interface AccountView {
  addressForm: string;
  approvers: Record<Kind, { key: string; ids: string[] }>;
  /** Where a test card goes unless another address is given. */
  defaultAddresses: string[];
}

export interface ConnectionView extends ConnectionStatus {
  /** The platform's name. */
  title: string;
  account?: AccountView;
}

export interface FailedReloadView extends FailedReload {
  /** False if it is another replica's. */
  isHere: boolean;
}

export interface ChannelsView {
  failedReloads: FailedReloadView[];
  connections: ConnectionView[];
  warnings: string[];
}

export interface RouteView extends Explanation {
  /** What a blank field of an exec request stands for. */
  defaults: ExecDefaults;
}

export interface RuleView extends Pick<Rule, "name" | "quorum" | "approvers" | "decisions"> {
  match: [key: string, values: string[]][];
}

export type EntryView = EntryRule & Pick<Entry, "commandText" | "lastUsedAt" | "lastUsedCommand">;

/** One part of the approvals file: an agent's, or with a null agent the defaults. */
export interface ScopeView extends Record<ListName, EntryView[]> {
  agent: string | null;
  knobs: Knobs;
  /** The settings that apply once the config is taken into account. */
  effective: Partial<Settings>;
  /** What a gateway's config asks for. */
  requested?: Knobs;
}

export interface RemoteView extends Pick<RemotePolicy, "host" | "editable" | "always" | "skillPrograms"> {
  /** About the save that this view is the reply to. */
  warnings: string[];
}

export interface PolicyView {
  hash: string;
  scopes: ScopeView[];
  /** Only for a gateway or a node. */
  remote?: RemoteView;
}

export interface PolicyEdit {
  /** The hash of the view that was edited. */
  hash: string;
  edits: ScopeEdit[];
}

/** The reply about an edit that would be accepted. */
export interface EditCheck {
  /** The entries as they would be stored. */
  added: EntryRule[];
  warnings: string[];
}
