import { ApiError, UnreachableError } from "../../../client/errors.ts";
import type { PolicyEdit, PolicyView } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { cell } from "../../data/cell.ts";
import { sessionKey } from "../../data/session.ts";
import { type Agent, type DraftChange, type Drafts, draftsOver, draftsSince, EMPTY_DRAFT, editsOf } from "./draft.ts";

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

/** Kept outside the page, so that a visit to the inbox loses no edit. It belongs to one sign-in. */
const editor = cell({ owner: sessionKey.get(), state: BLANK });

function current(): EditorState {
  const { owner, state } = editor.get();
  return owner === sessionKey.get() ? state : BLANK;
}

function update(change: Partial<EditorState>): void {
  editor.set({ owner: sessionKey.get(), state: { ...current(), ...change } });
}

export function useEditor(): EditorState {
  editor.use();
  return current();
}

addEventListener("beforeunload", (event) => {
  const { drafts, isSaving } = current();
  if (drafts.size > 0 || isSaving) event.preventDefault();
});

export function edit(agent: Agent, change: DraftChange): void {
  const { view, drafts, isSaving, notice } = current();
  if (!view) return;
  const changed = new Map(drafts).set(agent, change(drafts.get(agent) ?? EMPTY_DRAFT));
  update({ drafts: draftsOver(view, changed), notice: isSaving ? notice : undefined });
}

export function discard(): void {
  if (!current().isSaving) update({ drafts: new Map(), outdated: undefined, notice: undefined });
}

function rebase(latest: PolicyView): Partial<EditorState> {
  const { view, drafts, outdated } = current();
  const isConflict = drafts.size > 0 && (outdated || view?.hash !== latest.hash);
  return { view: latest, drafts: draftsOver(latest, drafts), outdated: isConflict ? (outdated ?? view) : undefined };
}

/** Updates the editor with the policy that has just been read. */
export function receive(latest: PolicyView): void {
  if (!current().isSaving) update({ ...rebase(latest), notice: undefined });
}

/** Reads the policy after a save that failed, for as long as the server is out of reach. */
async function readBack(isSignedIn: () => boolean): Promise<PolicyView> {
  for (;;) {
    try {
      return await call("GET", "console/policy");
    } catch (error) {
      if (!(error instanceof UnreachableError && isSignedIn())) throw error;
    }
    const text = "The server cannot be reached, so it is not known whether the policy was saved. Checking again…";
    update({ notice: { tone: "warn", text } });
    await new Promise((resolve) => setTimeout(resolve, READ_BACK_EVERY_MS));
  }
}

/** Sends the drafts, and returns the state that follows. */
async function send(view: PolicyView, sent: Drafts, isSignedIn: () => boolean): Promise<Partial<EditorState>> {
  const saved = (latest: PolicyView, text: string): Partial<EditorState> => ({
    view: latest,
    drafts: draftsOver(latest, draftsSince(view, sent, current().drafts)),
    outdated: undefined,
    notice: { tone: "good", text },
  });
  const failed = (text: string): Partial<EditorState> => ({ notice: { tone: "bad", text } });
  const edits = [...sent].flatMap(([agent, draft]) => editsOf(agent, draft));

  const reply = await call<PolicyView>("PUT", "console/policy", { hash: view.hash, edits } satisfies PolicyEdit).catch(
    (error: Error) => error,
  );
  if (!(reply instanceof Error)) return saved(reply, "The policy is saved.");
  const problem = reply instanceof ApiError ? reply.problem : undefined;
  const isStale = problem?.code === "stale";
  if (problem && problem.status < 500 && !isStale) return failed(`Nothing was saved. ${reply.message}`);

  const latest = await readBack(isSignedIn).catch((error: Error) => error);
  if (latest instanceof Error) return failed(`It is not known whether the policy was saved. ${latest.message}`);
  if (draftsOver(latest, sent).size === 0) {
    if (isStale) return { ...saved(latest, "The policy already has these changes."), outdated: view };
    return saved(
      latest,
      `The policy is saved, though ${problem ? `the server then failed: ${reply.message}` : "the reply was lost"}.`,
    );
  }
  const hasChanged = latest.hash !== view.hash;
  if (isStale) return { ...rebase(latest), ...failed("Nothing was saved. Check what has changed, and save again.") };
  if (hasChanged)
    return { ...rebase(latest), ...failed("The save was not confirmed. Check what has changed, and save again.") };
  return failed(
    problem
      ? `Nothing was saved. ${reply.message}`
      : "The server did not reply, and the policy is unchanged. Save again.",
  );
}

export async function save(): Promise<void> {
  const { view, drafts, isSaving } = current();
  if (!view || drafts.size === 0 || isSaving) return;
  const owner = sessionKey.get();
  const isSignedIn = (): boolean => sessionKey.get() === owner;
  update({ isSaving: true, notice: undefined });
  const outcome = await send(view, drafts, isSignedIn);
  if (isSignedIn()) update({ ...outcome, isSaving: false });
}
