import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { type State, z } from "../../src/channel/index.ts";
import { ANSWERS_PREFIX } from "./topics.ts";

/** One button of one notification. */
export interface Press {
  /** The stand-in for the notification's topic. */
  person: string;
  messageId: string;
  token: string;
}

const signed = z.tuple([z.string(), z.string(), z.string(), z.string().regex(/^[\w-]{22}$/)]);

function parse(body: string): z.infer<typeof signed> | undefined {
  try {
    return signed.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/**
 * Makes and checks what a button publishes. ntfy does not say who published, so the signature is the only proof.
 * It covers the topic's name, which is not stored: the key alone, as in a copy of the store, signs nothing.
 */
export class Signer {
  readonly #key: string;

  private constructor(key: string) {
    this.#key = key;
  }

  /** Makes the account's key on first use, so call it only while listening, which one replica does at a time. */
  static async open(state: State): Promise<Signer> {
    const stored = await state.get("key");
    const key = stored ?? randomBytes(32).toString("base64url");
    if (!stored) await state.set("key", key);
    return new Signer(key);
  }

  /** Where the buttons publish. */
  get answersTopic(): string {
    return ANSWERS_PREFIX + this.#sign("answers");
  }

  bodyOf({ person, messageId, token }: Press, topic: string): string {
    return JSON.stringify([person, messageId, token, this.#sign(topic, messageId, token)]);
  }

  /** Undefined unless one of our buttons published this, from a topic that `topicOf` still knows. */
  read(body: string, topicOf: (person: string) => string | undefined): Press | undefined {
    const parsed = parse(body);
    const topic = parsed && topicOf(parsed[0]);
    if (!parsed || !topic) return undefined;
    const [person, messageId, token, signature] = parsed;
    const isOurs = timingSafeEqual(Buffer.from(signature), Buffer.from(this.#sign(topic, messageId, token)));
    return isOurs ? { person, messageId, token } : undefined;
  }

  #sign(...parts: string[]): string {
    const digest = createHmac("sha256", this.#key).update(JSON.stringify(parts)).digest();
    return digest.subarray(0, 16).toString("base64url");
  }
}
