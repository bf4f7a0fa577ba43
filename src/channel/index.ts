// The adapter contract, published as `countersign/channel`.
export { z } from "zod";
export type * from "./adapter.ts";
export { configId, configUrl } from "./config.ts";
export { waitAtMost } from "./deadline.ts";
export { ChannelError, type Fault } from "./error.ts";
export type * from "./events.ts";
export { callSignal, parseRetryAfter } from "./http.ts";
export type * from "./message.ts";
export { CHOICE_REACTIONS, plainText, REACTIONS } from "./message.ts";
export { configProxy, type Network, openNetwork } from "./proxy.ts";
export { DECISIONS, type Decision, type Kind, type Status } from "./terms.ts";
