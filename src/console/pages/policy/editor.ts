import { ApiError, UnreachableError } from "../../../client/errors.ts";
import type { PolicyEdit, PolicyView } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { cell } from "../../data/cell.ts";
import { sessionKey } from "../../data/session.ts";
import { type Agent, type DraftChange, type Drafts, draftsOver, draftsSince, EMPTY_DRAFT, editsOf } from "./draft.ts";
import type { HostKey } from "./host.ts";

const READ_BACK_EVERY_MS = 2000;

export interface EditorState {
  /** The saved policy that the drafts apply to. */
  view?: PolicyView;
  drafts: Drafts;
  isSaving?: boolean;
  /** The policy as it was before someone else changed it during this edit. */
  outdated?: PolicyView;
  /** What became of the last save. */
  notice?: { tone: "good" | "warn" | "bad"; text: string };
}

const BLANK: EditorState = { drafts: new Map() };

type States = ReadonlyMap<HostKey, EditorState>;

/** Kept outside the page, so that a visit to the inbox or another host loses no edit. It belongs to one sign-in. */
const editors = cell<{ owner: string | null; states: States }>({ owner: sessionKey.get(), states: new Map() });

function all(): States {
  const { owner, states } = editors.get();
  return owner === sessionKey.get() ? states : new Map();
}

const current = (host: HostKey): EditorState => all().get(host) ?? BLANK;

function update(host: HostKey, change: Partial<EditorState>): void {
  editors.set({ owner: sessionKey.get(), states: new Map(all()).set(host, { ...current(host), ...change }) });
}

export function useEditor(host: HostKey): EditorState {
  editors.use();
  return current(host);
}

const unsavedHosts = (): HostKey[] =>
  [...all()].filter(([, { drafts, isSaving }]) => drafts.size > 0 || isSaving).map(([host]) => host);

export function useUnsavedHosts(): HostKey[] {
  editors.use();
  return unsavedHosts();
}

addEventListener("beforeunload", (event) => {
  if (unsavedHosts().length > 0) event.preventDefault();
});

export function edit(host: HostKey, agent: Agent, change: DraftChange): void {
  const { view, drafts, isSaving, notice } = current(host);
  if (!view) return;
  const changed = new Map(drafts).set(agent, change(drafts.get(agent) ?? EMPTY_DRAFT));
  update(host, { drafts: draftsOver(view, changed), notice: isSaving ? notice : undefined });
}

export function discard(host: HostKey): void {
  if (!current(host).isSaving) update(host, { drafts: new Map(), outdated: undefined, notice: undefined });
}

function rebase(host: HostKey, latest: PolicyView): Partial<EditorState> {
  const { view, drafts, outdated } = current(host);
  const isConflict = drafts.size > 0 && (outdated || view?.hash !== latest.hash);
  return { view: latest, drafts: draftsOver(latest, drafts), outdated: isConflict ? (outdated ?? view) : undefined };
}

/** Updates the editor with the policy that has just been read. */
export function receive(host: HostKey, latest: PolicyView): void {
  if (!current(host).isSaving) update(host, { ...rebase(host, latest), notice: undefined });
}

/** Reads the policy after a save that failed, for as long as the server is out of reach. */
async function readBack(host: HostKey, isSignedIn: () => boolean): Promise<PolicyView> {
  for (;;) {
    try {
      return await call("GET", `console/policy${host}`);
    } catch (error) {
      if (!(error instanceof UnreachableError && isSignedIn())) throw error;
    }
    const text = "The server cannot be reached, so it is not known whether the policy was saved. Checking again…";
    update(host, { notice: { tone: "warn", text } });
    await new Promise((resolve) => setTimeout(resolve, READ_BACK_EVERY_MS));
  }
}

/** Sends the drafts, and returns the state that follows. */
async function send(
  host: HostKey,
  view: PolicyView,
  sent: Drafts,
  isSignedIn: () => boolean,
): Promise<Partial<EditorState>> {
  const saved = (latest: PolicyView, text: string): Partial<EditorState> => ({
    view: latest,
    drafts: draftsOver(latest, draftsSince(view, sent, current(host).drafts)),
    outdated: undefined,
    notice: { tone: "good", text },
  });
  const failed = (text: string): Partial<EditorState> => ({ notice: { tone: "bad", text } });
  const edits = [...sent].flatMap(([agent, draft]) => editsOf(agent, draft));

  const reply = await call<PolicyView>("PUT", `console/policy${host}`, {
    hash: view.hash,
    edits,
  } satisfies PolicyEdit).catch((error: Error) => error);
  if (!(reply instanceof Error)) return saved(reply, "The policy is saved.");
  const problem = reply instanceof ApiError ? reply.problem : undefined;
  const isStale = problem?.code === "stale";
  const isRefused = problem && (problem.status < 500 || problem.code === "gateway-failed");
  if (isRefused && !isStale) return failed(`Nothing was saved. ${reply.message}`);

  const latest = await readBack(host, isSignedIn).catch((error: Error) => error);
  if (latest instanceof Error) return failed(`It is not known whether the policy was saved. ${latest.message}`);
  if (draftsOver(latest, sent).size === 0) {
    if (isStale) return { ...saved(latest, "The policy already has these changes."), outdated: view };
    return saved(
      latest,
      `The policy is saved, though ${problem ? `the server then failed: ${reply.message}` : "the reply was lost"}.`,
    );
  }
  const hasChanged = latest.hash !== view.hash;
  if (isStale)
    return { ...rebase(host, latest), ...failed("Nothing was saved. Check what has changed, and save again.") };
  if (hasChanged)
    return {
      ...rebase(host, latest),
      ...failed("The save was not confirmed. Check what has changed, and save again."),
    };
  if (problem?.code === "unconfirmed") return failed(reply.message);
  return failed(
    problem
      ? `Nothing was saved. ${reply.message}`
      : "The server did not reply, and the policy is unchanged. Save again.",
  );
}

export async function save(host: HostKey): Promise<void> {
  const { view, drafts, isSaving } = current(host);
  if (!view || drafts.size === 0 || isSaving) return;
  const owner = sessionKey.get();
  const isSignedIn = (): boolean => sessionKey.get() === owner;
  update(host, { isSaving: true, notice: undefined });
  const outcome = await send(host, view, drafts, isSignedIn);
  if (isSignedIn()) update(host, { ...outcome, isSaving: false });
}
