// Reads the single values of another program's TOML file. It does not check the syntax, and passes over lists.

const TOKEN = /#.*|"""(?:[^\\]|\\[\s\S])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w+:-]+|\S|\n/g;
const ESCAPES: Record<string, string> = { b: "\b", t: "\t", n: "\n", f: "\f", r: "\r" };

function textOf(token: string): string {
  const [, quotes, inner = token] = /^("""|'''|"|')(.*)\1$/s.exec(token) ?? [];
  if (!quotes?.startsWith('"')) return inner;
  return inner.replace(/\\(?:u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/g, (_, short, long, char) =>
    char ? (ESCAPES[char] ?? char) : String.fromCodePoint(Number.parseInt(short ?? long, 16)),
  );
}

/** Gives the value at a key as text, whether the file has it under a header, a dotted key or an inline table. */
export function tomlValues(text: string): (...key: string[]) => string | undefined {
  const values = new Map<string, string>();
  /** The keys of the last header, then of each inline table that is open. */
  let tables: string[][] = [[]];
  let key: string[] = [];
  let state: "key" | "header" | "value" | "rest" = "key";
  let lists = 0;

  for (const token of text.match(TOKEN) ?? []) {
    if (token[0] === "#") continue;
    if (lists > 0 || (state === "value" && token === "[")) {
      lists += Number(token === "[") - Number(token === "]");
      state = "rest";
    } else if (token === "\n" || token === ",") {
      [key, state] = [[], "key"];
    } else if (token === "{") {
      tables.push(key);
      [key, state] = [[], "key"];
    } else if (token === "}") {
      tables.pop();
    } else if (state === "value") {
      values.set(JSON.stringify([...tables.flat(), ...key]), textOf(token));
      state = "rest";
    } else if (state !== "rest") {
      if (token === "[") state = "header";
      else if (token === "]") [tables, state] = [[key], "rest"];
      else if (token === "=") state = "value";
      else if (token !== ".") key.push(textOf(token));
    }
  }
  return (...path) => values.get(JSON.stringify(path));
}
