import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tokenFile } from "../client/locate.ts";
import { LOCAL_TOKENS, type Token } from "../config/config.ts";

/** For a config with no tokens. They are made once, and kept where the local CLI looks. */
export function localTokens(stateDir: string): Token[] {
  return LOCAL_TOKENS.map(({ name, scopes }) => {
    const path = join(stateDir, tokenFile(name));
    const kept = existsSync(path) ? readFileSync(path, "utf8").trim() : "";
    const token = kept || randomBytes(24).toString("hex");
    if (!kept) writeFileSync(path, `${token}\n`, { mode: 0o600 });
    return { name, token, scopes: [...scopes] };
  });
}
