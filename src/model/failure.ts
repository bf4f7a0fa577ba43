import type { ChannelError } from "../channel/index.ts";

export function failureInfoOf({ message, fault }: ChannelError): FailureInfo {
  return fault.kind === "permanent" ? { cause: message, mend: fault.mend } : { cause: message };
}

/** A failure that an admin can act on. */
export interface FailureInfo {
  cause: string;
  mend?: string;
}
