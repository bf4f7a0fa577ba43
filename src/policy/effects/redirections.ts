import type { Redirection } from "unbash";
import type { Call } from "./call.ts";
import { expandHereDocument, expandText, expandWord, matchGlobs } from "./expand.ts";
import { ANY, isKnown, type Value } from "./values.ts";

function feed(call: Call, { text, secret }: Pick<Value, "text" | "secret">): void {
  if (secret) call.add("secret", secret);
  // zsh joins several inputs, where bash takes the last.
  call.input = call.input === undefined ? text : ANY;
}

/** Judges each redirection. Every target counts, as zsh writes to all of them. */
export function redirect(redirections: readonly Redirection[], call: Call): void {
  for (const each of redirections) {
    if (each.descriptor?.type === "FileDescriptorVariable") call.addHidden(`{${each.descriptor.name}}${each.operator}`);
    if (each.type === "HereDoc") {
      const { text, parts } = each.body;
      feed(call, each.delimiter?.quoted ? { text: isKnown(text) ? text : ANY } : expandHereDocument(text, parts, call));
    } else if (!each.target) call.addHidden(each.operator);
    else if (each.type === "HereString") feed(call, expandText(each.target, call));
    else if (!(each.operator.endsWith("&") && /^(\d+|-)$/.test(each.target.text))) {
      // To zsh, `>! file` overwrites the file. To bash, it writes to a file named `!`.
      if (each.target.text.startsWith("!")) call.addHidden(`${each.operator}!`);
      if (each.operator.startsWith("<")) feed(call, { text: ANY });
      for (const target of matchGlobs(expandWord(each.target, call), call))
        call.usePath(each.operator.includes(">") ? "write" : "read", target, each.operator);
    }
  }
}
