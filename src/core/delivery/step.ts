import type { Conversation, Message, Method, TextFile } from "../../channel/index.ts";
import { type Approval, isOpen } from "../../model/approval.ts";
import { type Delivery, rankOf } from "../../model/delivery.ts";
import { getApproval } from "../../store/approvals.ts";
import { StoreError } from "../../store/database.ts";
import { deliveriesOf, getDelivery } from "../../store/deliveries.ts";
import type { Core } from "../approvals/core.ts";
import { renderAlert } from "../cards/alert.ts";
import { renderCard, renderNotice, renderReminder } from "../cards/card.ts";
import { layOut } from "../cards/layout.ts";
import { canEdit } from "../cards/outcomes.ts";
import { type AccountSender, faultOf, paced } from "./account-sender.ts";
import { type Turn, turnOf } from "./list-state.ts";
import { claim, type Progress } from "./progress.ts";
import { hasNews, isDeleted, tellOutcomes } from "./tell.ts";

/**
 * The share of each slow limit that a call may fill. While a list stands, cards that follow by themselves leave room to
 * close the open ones, and closings leave room for cards that are asked for.
 */
const SHARES = { follows: 0.7, edit: 0.85, free: 1 };

/** Long enough to outlast a brief outage, since without its file a long request may get a card with only Deny. */
const RETRY_UPLOAD_MS = 20_000;

type Call = () => Promise<Progress>;

/**
 * Makes the next platform call that a delivery needs: a post, an upload, an edit or a removal. Undefined if there was
 * nothing to do.
 */
export async function step(
  core: Core,
  accountSender: AccountSender,
  picked: Delivery,
  turn: Exclude<Turn, "held">,
  signal: AbortSignal,
): Promise<Progress | undefined> {
  const { store } = core;
  if (picked.state === "queued" && picked.deadline <= store.now()) return { type: "skipped" };
  const connectionError = accountSender.connectionError();
  if (connectionError) throw connectionError;
  const conversation = picked.conversation ?? (await claimConversation(core, accountSender, picked));
  if (!conversation) return undefined;

  const { adapter, cleanupAfterResolve } = accountSender.account;
  const needsRecord = picked.messageId !== null && (cleanupAfterResolve || !canEdit(adapter));
  const record = needsRecord ? await getApproval(store.db, picked.approvalId) : undefined;
  const method = methodFor(accountSender, picked, record);
  // This makes no call, so it does not wait for the pacer.
  if (record && method === "post" && !(await hasNews(store.db, picked, record)))
    return { type: "edited", revision: record.revision };
  const share = SHARES[turn];
  return paced(accountSender, { conversation, method, rank: rankOf(picked), share }, signal, async () => {
    // Read again after waiting for the pacer. That can take long, and a request that has ended meanwhile must not be
    // posted.
    const delivery = await getDelivery(store.db, picked.id);
    if (!delivery || delivery.dueAt === null || (await turnOf(store.db, delivery)) !== turn) return undefined;
    const approval = await getApproval(store.db, delivery.approvalId);
    if (methodFor(accountSender, delivery, approval) !== method) return undefined;
    if (approval && delivery.messageId !== null && method === "post")
      return tellOutcomes(store.db, accountSender, delivery, conversation);
    if (approval && delivery.messageId !== null)
      return edit(core, accountSender, approval, delivery, conversation, delivery.messageId);
    if (approval && (delivery.isAlert || isOpen(approval, store.now())))
      return post(core, accountSender, approval, delivery, conversation);
    return async () => ({ type: "skipped" });
  });
}

function methodFor({ account }: AccountSender, delivery: Delivery, approval: Approval | undefined): Method {
  if (delivery.messageId === null) return "post";
  if (approval?.outcome && isDeleted(account, delivery)) return "remove";
  return canEdit(account.adapter) ? "update" : "post";
}

/** Resolves the delivery's address to a conversation. Undefined if another delivery has already claimed it. */
async function claimConversation(
  { store }: Core,
  accountSender: AccountSender,
  delivery: Delivery,
): Promise<Conversation | undefined> {
  const conversation = await accountSender.connection.resolve(delivery.target.address);
  const deliveries = await deliveriesOf(store.db, delivery.approvalId);
  const mayBeDuplicate = deliveries.some(
    ({ id, target }) => id !== delivery.id && target.channel === delivery.target.channel,
  );
  return !mayBeDuplicate || (await store.write((tx) => claim(tx, delivery, conversation))) ? conversation : undefined;
}

function render(
  { config }: Core,
  { account }: AccountSender,
  approval: Approval,
  { role, fileRefused }: Delivery,
): { file?: TextFile; parts: Message[]; card: Message } {
  const layout = layOut(approval, account.adapter, { files: !fileRefused, publicUrl: config.server.publicUrl });
  return {
    file: layout.file,
    parts: layout.parts,
    card: (role === "notice" ? renderNotice : renderCard)(approval, layout, account.adapter),
  };
}

/** A platform's file service can be down while its messages work, so an upload is not retried for long. */
async function upload(
  { store }: Core,
  { connection, recordFailure }: AccountSender,
  { id, uploadFailedAt }: Delivery,
  conversation: Conversation,
  file: TextFile,
): Promise<Progress> {
  try {
    const ref = await connection.upload?.(conversation, file, { key: `${id}-f` });
    return ref ? { type: "part", ref } : { type: "file-refused" };
  } catch (thrown) {
    if (thrown instanceof StoreError || faultOf(thrown)?.kind === "rate-limited") throw thrown;
    const error = recordFailure(thrown);
    const hasKeptFailing = uploadFailedAt !== undefined && store.now() >= uploadFailedAt + RETRY_UPLOAD_MS;
    if (error.fault.kind === "permanent" || hasKeptFailing) return { type: "file-refused", error };
    return { type: "failed", error, isFinal: false, mayHaveArrived: true, isUpload: true };
  }
}

/** The file or the parts go first, so that a card which offers Allow never stands without them. */
function post(
  core: Core,
  accountSender: AccountSender,
  approval: Approval,
  delivery: Delivery,
  conversation: Conversation,
): Call {
  const { connection } = accountSender;
  const { id: key, partIds, replyTo } = delivery;
  if (delivery.isAlert) {
    return async () => {
      await connection.post(conversation, renderAlert(approval), { key });
      return { type: "sent" };
    };
  }
  if (replyTo !== null) {
    return async () => {
      await connection.post(conversation, renderReminder(approval, core.store.now()), { key, replyTo });
      return { type: "sent" };
    };
  }

  const { file, parts, card } = render(core, accountSender, approval, delivery);
  if (file && partIds.length === 0) return () => upload(core, accountSender, delivery, conversation, file);
  const part = parts[partIds.length];
  return async () => {
    const ref = await connection.post(conversation, part ?? card, { key: part ? `${key}-p${partIds.length}` : key });
    if (partIds.length > 0 && ref.conversation.id !== conversation.id) {
      // The earlier parts are in another chat, and nobody may allow what they cannot read. Start again in this one.
      await connection.remove(ref);
      return { type: "moved", conversation: ref.conversation };
    }
    return part ? { type: "part", ref } : { type: "posted", ref, revision: approval.revision };
  };
}

function edit(
  core: Core,
  accountSender: AccountSender,
  approval: Approval,
  delivery: Delivery,
  conversation: Conversation,
  messageId: string,
): Call {
  const { connection } = accountSender;
  if (methodFor(accountSender, delivery, approval) === "remove") {
    const id = delivery.partIds.at(-1) ?? messageId;
    return async () => {
      try {
        await connection.remove({ conversation, id });
        return { type: "removed", id };
      } catch (error) {
        const isFinal = faultOf(error)?.kind === "permanent";
        if (isFinal && !canEdit(accountSender.account.adapter)) return { type: "removal-refused" };
        throw error;
      }
    };
  }
  const { card } = render(core, accountSender, approval, delivery);
  return async () => {
    await connection.update({ conversation, id: messageId }, card);
    return { type: "edited", revision: approval.revision };
  };
}
