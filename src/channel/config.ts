import { z } from "zod";

const exactNumber = z
  .number()
  .refine(Number.isSafeInteger, "this number is too large to be exact, or not whole: put it in quotes");

/** An id as people write it in a config, number or string. It is parsed to a string. */
export const configId: z.ZodType<string, string | number> = z
  .union([z.string().trim().min(1), exactNumber], "expected an id, as a string or a number")
  .transform(String);

/** A server's address, such as `apiRoot`. Parsing removes any trailing slash. */
export const configUrl: z.ZodType<string, string> = z
  .url({ protocol: /^https?$/, error: "expected a URL that starts with https:// or http://" })
  .transform((url) => url.replace(/\/+$/, ""));
