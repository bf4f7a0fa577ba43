import { type ParsedScript, parse } from "unbash";
import { Call, type Launch, type Reader } from "./call.ts";
import { Disk } from "./disk.ts";
import type { Surroundings } from "./part.ts";
import { Places } from "./paths.ts";
import { describe, readProgram } from "./program.ts";
import { type Outcome, type Scope, withVariable } from "./scope.ts";
import { hasUnreadText } from "./unread.ts";
import type { Value } from "./values.ts";
import { walk } from "./walk.ts";

const MAX_DEPTH = 100;
/** One unit is about one node of syntax, one look at the disk, or 25 characters to parse. */
const MAX_WORK = 40_000;
/** The server reads only the text, and other requests wait while it does. */
const MAX_WORK_ON_TEXT = 10_000;

export function createReader(surroundings: Surroundings, shell: Reader["shell"]): Reader {
  let work = 0;
  let depth = 0;
  let source = "";

  function spend(more: number): void {
    work += more;
    if (work > (surroundings.machine ? MAX_WORK : MAX_WORK_ON_TEXT)) throw new RangeError();
  }

  function nested<T>(step: () => T): T {
    if (++depth > MAX_DEPTH) throw new RangeError();
    const result = step();
    depth--;
    return result;
  }

  function readScript(text: string | ParsedScript, scope: Scope, input?: string): Outcome {
    spend((typeof text === "string" ? text.length : text.end - text.pos) / 25);
    const script = typeof text === "string" ? parse(text) : text;
    const outer = source;
    source = typeof text === "string" ? text : (script.source ?? source);
    const fault = script.errors?.[0]?.message ?? (hasUnreadText(script, source) && "text that belongs to no command");
    if (fault) {
      const call = new Call(reader, scope, "syntax error");
      call.addHidden(`(${fault})`);
      call.finish();
    }
    const outcome = walk(script, scope, { reader, input, jumps: [] });
    source = outer;
    return outcome;
  }

  function readArgv(argv: Value[], outer: Scope, input?: string, launch: Launch = "command"): string | undefined {
    spend(1 + argv.length / 5);
    // env, sudo and others take assignments before the command.
    const start = argv.findIndex(({ text, splits }) => splits || !/^(\w+=|--$)/.test(text));
    const scope = argv.slice(0, start < 0 ? undefined : start).reduce((before, word) => {
      const [name = "", ...value] = word.text.split("=");
      return name === "--" ? before : withVariable(before, name, { ...word, text: value.join("=") }, true);
    }, outer);
    const words = start < 0 ? [{ text: "env", shown: "env" }] : argv.slice(start);
    const call = new Call(reader, scope, "", input);
    describe(call, words);
    nested(() => readProgram(call, words, launch));
    return call.output;
  }

  const { machine, programs } = surroundings;
  const places = new Places(new Disk(machine !== undefined, spend), surroundings);
  const reader: Reader = {
    places,
    env: machine?.env,
    programs,
    parts: [],
    shell,
    shellsDiffer: false,
    spend,
    nested,
    readScript,
    readArgv,
  };
  return reader;
}
