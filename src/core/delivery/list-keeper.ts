import type { Conversation, Message } from "../../channel/index.ts";
import type { ChatList } from "../../model/list.ts";
import { nextInLane } from "../../store/deliveries.ts";
import { countOpenCards, countQueuedCards, getList, type Queue, readQueue } from "../../store/lists.ts";
import type { Transaction } from "../../store/transaction.ts";
import type { Core } from "../approvals/core.ts";
import { areWornOut, keepNumbers, listChoices, listLimits, renderList } from "../cards/list.ts";
import { canEdit } from "../cards/outcomes.ts";
import { type AccountSender, faultOf, paced } from "./account-sender.ts";
import {
  amendList,
  beginPost,
  closeIfEmpty,
  KEPT_MS,
  newList,
  recordList,
  recordRefusal,
  WINDOW,
} from "./list-state.ts";

const LONGEST_QUEUE_MS = 10_000;
/** A list would save nothing in place of fewer cards. */
const FEWEST_CARDS = WINDOW + 2;
const MOST_COUNTED = 1000;
/** A queue can slow down with no change to the store, as when a 429 comes. */
const RECHECK_MS = 1000;
/** A list's edits take at most one in this many of a chat's calls. */
const EDIT_EVERY_CALLS = 5;
const SHORTEST_EDIT_GAP_MS = 1000;
/** A list that cannot be edited is posted anew when it is worn out, but no more often than this. */
const SHORTEST_REPOST_GAP_MS = 60_000;
/** An edit leaves half of each slow limit to cards. */
const EDIT_SHARE = 0.5;

/** How many cards each lane has queued, and for which chat. The threads of a chat share its limits. */
export type Backlogs = Map<string, { conversation: Conversation; queued: number }>;

const signatureOf = ({ blocks, choices }: Message, { agents }: Queue): string =>
  JSON.stringify([blocks, choices?.map(({ label }) => label), agents.map(({ lastId }) => lastId)]);

/** Opens, updates and closes the list of one lane, until it matches the lane's queue. */
export class ListKeeper {
  readonly #core: Core;
  readonly #sender: AccountSender;
  readonly #account: string;
  readonly #lane: string;
  readonly #backlogs: Backlogs;
  readonly #signal: AbortSignal;
  /** What the message is known to show. After a restart or a failure that is unknown, so it is edited. */
  #shown: string | undefined;
  #nextEditAt = 0;

  constructor(core: Core, sender: AccountSender, lane: string, backlogs: Backlogs, signal: AbortSignal) {
    this.#core = core;
    this.#sender = sender;
    this.#account = sender.account.key;
    this.#lane = lane;
    this.#backlogs = backlogs;
    this.#signal = signal;
  }

  /** Makes at most one platform call. Gives how long to wait for the next round, or undefined if none is needed. */
  async round(): Promise<number | undefined> {
    const { store } = this.#core;
    const list = (await getList(store.db, this.#account, this.#lane)) ?? (await this.#openIfLong());
    if (!list) return this.#backlogs.has(this.#lane) ? RECHECK_MS : undefined;
    this.#backlogs.delete(this.#lane);
    if ((await countQueuedCards(store.db, this.#account, this.#lane, 1)) === 0) {
      await store.write((tx) => closeIfEmpty(tx, this.#account, this.#lane));
      return 0;
    }
    if (!list.message && store.now() < list.postAt) return list.postAt - store.now();
    try {
      const connectionError = this.#sender.connectionError();
      if (connectionError) throw connectionError;
      return await this.#reconcile(list);
    } catch (error) {
      this.#shown = undefined;
      if (faultOf(error)?.kind !== "permanent") throw error;
      await store.write((tx) => recordRefusal(tx, this.#account, this.#lane));
      throw error;
    }
  }

  async #openIfLong(): Promise<ChatList | undefined> {
    const { store } = this.#core;
    const queued = await countQueuedCards(store.db, this.#account, this.#lane, MOST_COUNTED);
    const next = queued >= FEWEST_CARDS && (await nextInLane(store.db, this.#account, this.#lane, store.now()));
    if (typeof next !== "object" || this.#sender.connectionError()) return void this.#backlogs.delete(this.#lane);

    const { address } = next.target;
    // If the address does not resolve, each card reports that.
    const conversation =
      this.#backlogs.get(this.#lane)?.conversation ??
      (await this.#sender.connection.resolve(address).catch(() => undefined));
    if (!conversation) return undefined;
    this.#backlogs.set(this.#lane, { conversation, queued });
    const inChat = [...this.#backlogs.values()].filter((each) => each.conversation.id === conversation.id);
    const total = inChat.reduce((sum, each) => sum + each.queued, 0);
    const room = this.#sender.pacer.callsWithin(conversation, "post", LONGEST_QUEUE_MS);
    return total > room ? newList(this.#lane, address, conversation) : undefined;
  }

  async #reconcile(list: ChatList): Promise<number> {
    const { store } = this.#core;
    const { message } = list;
    if (!message || list.posting || store.now() >= list.postAt) return this.#post(list);
    await this.#narrowWindow(list);
    if (store.now() < this.#nextEditAt) return this.#nextEditAt - store.now();

    const view = await this.#view(message);
    if (view.isWornOut) return this.#post(list);
    if (!canEdit(this.#sender.account.adapter))
      return areWornOut(message.choices, view.choices) ? this.#post(list) : list.postAt - store.now();
    return view.signature === this.#shown ? list.postAt - store.now() : this.#edit(list, message);
  }

  /** Cards that end together bring one more, and not one each, until only `WINDOW` are open. */
  async #narrowWindow(list: ChatList): Promise<void> {
    if (list.window === WINDOW) return;
    const open = await countOpenCards(this.#core.store.db, this.#account, this.#lane, list.window);
    if (open + 1 < list.window) await this.#amend(list, () => ({ window: Math.max(WINDOW, open + 1) }));
  }

  #amend(list: ChatList, change: Parameters<typeof amendList>[3]): Promise<void> {
    return this.#write((tx) => amendList(tx, this.#account, list, change));
  }

  #write<T>(job: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.#core.store.write(job);
  }

  async #view(posted?: ChatList["posting"]) {
    const { adapter } = this.#sender.account;
    const queue = await readQueue(this.#core.store.db, this.#account, this.#lane, listLimits(adapter));
    const wanted = listChoices(queue, adapter);
    const fixed = adapter.capabilities?.choices?.numbered ? posted?.choices : undefined;
    const choices = fixed ? keepNumbers(fixed, wanted) : wanted;
    const message = renderList(queue, choices, adapter);
    const isWornOut = fixed !== undefined && areWornOut(fixed, wanted);
    return { message, choices, isWornOut, isEmpty: queue.agents.length === 0, signature: signatureOf(message, queue) };
  }

  #showed(signature: string | undefined, conversation: Conversation): void {
    const gap = this.#sender.pacer.gapMs(conversation, "update");
    const shortest = canEdit(this.#sender.account.adapter) ? SHORTEST_EDIT_GAP_MS : SHORTEST_REPOST_GAP_MS;
    this.#shown = signature;
    this.#nextEditAt = this.#core.store.now() + Math.max(gap * EDIT_EVERY_CALLS, shortest);
  }

  async #post(list: ChatList): Promise<number> {
    const { connection } = this.#sender;
    // A retry goes where the first try went, since the platform may answer it with that try's message.
    const conversation = list.posting ? list.conversation : await connection.resolve(list.address);
    const urgency = list.message ? { rank: Number.MAX_SAFE_INTEGER, share: EDIT_SHARE } : { rank: 0 };
    await paced(this.#sender, { conversation, method: "post", ...urgency }, this.#signal, async () => {
      const view = await this.#view(list.posting);
      if (view.isEmpty) return undefined;
      const { key, choices } = await this.#write((tx) =>
        beginPost(tx, this.#account, { ...list, conversation }, view.choices),
      );
      // Another replica has begun a post, whose numbers may differ. The next round takes it over.
      if (!list.posting && choices !== view.choices) return undefined;
      return async () => {
        const ref = await connection.post(conversation, view.message, { key });
        await this.#write((tx) => recordList(tx, this.#account, ref, key));
        this.#showed(list.posting ? undefined : view.signature, conversation);
      };
    });
    return 0;
  }

  async #edit(list: ChatList, posted: NonNullable<ChatList["message"]>): Promise<number> {
    const { ref } = posted;
    const call = { conversation: ref.conversation, rank: Number.MAX_SAFE_INTEGER, share: EDIT_SHARE };
    await paced(this.#sender, { ...call, method: "update" }, this.#signal, async () => {
      const { message, choices, isEmpty, signature } = await this.#view(posted);
      if (isEmpty) return undefined;
      return async () => {
        await this.#sender.connection.update(ref, message);
        const soon = this.#core.store.now() + KEPT_MS;
        await this.#amend(list, ({ postAt }, current) => ({
          message: { ...current, choices },
          postAt: Math.min(postAt, soon),
          keptMs: KEPT_MS / 2,
        }));
        this.#showed(signature, ref.conversation);
      };
    });
    return 0;
  }
}
