import type { ChannelError } from "../channel/index.ts";

export function troubleOf({ message, fault }: ChannelError): Trouble {
  return fault.kind === "permanent" ? { cause: message, mend: fault.mend } : { cause: message };
}

/** A failure that an admin can act on. */
export interface Trouble {
  cause: string;
  mend?: string;
}
