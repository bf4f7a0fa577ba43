import { randomInt } from "node:crypto";
import type { Invitation } from "../../src/channel/index.ts";
import type { NtfyConfig } from "./config.ts";

/** One access rule for `countersign-*` covers every topic that we make. */
export const PREFIX = "countersign-";
export const ANSWERS_PREFIX = `${PREFIX}answers-`;

const MIN_SECRET_LENGTH = 24;
/** None can be mistaken for another, since an iPhone's owner may have to type them. Twenty-four hold 118 bits. */
const LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";

export const parseTopic = (text: string): string | undefined => (/^[\w-]{1,64}$/.test(text) ? text : undefined);

export const isShort = (topic: string): boolean => topic.length < MIN_SECRET_LENGTH;

export function checkTopic(topic: string, { token }: NtfyConfig): string | undefined {
  if (topic.startsWith(ANSWERS_PREFIX))
    return `names that start with ${ANSWERS_PREFIX} are for answers; choose another`;
  if (token || !isShort(topic)) return undefined;
  return (
    `whoever guesses this topic can answer; use ${MIN_SECRET_LENGTH} or more random characters (openssl rand -hex 16), ` +
    "or set a token for a server that has access control"
  );
}

export function invite({ url, token }: NtfyConfig): Invitation {
  const topic = PREFIX + Array.from({ length: MIN_SECRET_LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join("");
  const { host, protocol } = new URL(url);
  return {
    secret: topic,
    link: `ntfy://${host}/${topic}?display=Countersign${protocol === "http:" ? "&secure=false" : ""}`,
    steps: [
      "Install the ntfy app. On Android, scan this code to subscribe.",
      `On an iPhone, subscribe to the topic ${topic} on ${url}`,
      `In a browser, open ${url}/${topic}`,
      ...(token ? ["If the server has access control, sign in there as a user who may read that topic."] : []),
      "Whoever can read the topic can answer, so show it to nobody.",
    ],
  };
}
