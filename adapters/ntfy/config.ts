import { configProxy, configUrl, z } from "../../src/channel/index.ts";

/** Errors name the server's address, so it may hold nothing but that. */
function isBare(url: string): boolean {
  const parsed = URL.parse(url);
  return parsed === null || parsed.origin === parsed.href.replace(/\/$/, "");
}

export const config: z.ZodType<NtfyConfig> = z.strictObject({
  url: configUrl
    .refine(isBare, "give only the server, with no topic, path or password, such as https://ntfy.sh")
    .describe("The ntfy server, at an address that your phone can reach too, such as https://ntfy.sh"),
  token: z
    .string()
    .regex(/^[\x21-\x7e]+$/, "expected an access token, such as tk_…")
    .optional()
    .describe("An access token, if the server has access control"),
  proxy: configProxy,
});

export interface NtfyConfig {
  url: string;
  token?: string;
  proxy?: string;
}
