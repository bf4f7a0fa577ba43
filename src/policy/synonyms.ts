// Other ways to write the words that people most often put on the deny and ask lists.

/** By program and subcommand. The flags of one group mean the same. */
const FLAGS: Record<string, string[]> = {
  rm: ["-r -R --recursive", "-f --force"],
  chmod: ["-R --recursive"],
  chown: ["-R --recursive"],
  curl: ["-X --request"],
  "git push": ["-f --force", "-d --delete"],
  "git commit": ["-n --no-verify", "-a --all"],
  "git add": ["-A --all", "-f --force"],
  "git branch": ["-d --delete", "-f --force"],
  "git checkout": ["-f --force"],
  "git clean": ["-f --force"],
  "git reset": ["--hard"],
  "git tag": ["-d --delete", "-f --force"],
  npm: ["-g --global"],
  kubectl: ["-A --all-namespaces", "-n --namespace"],
  "docker compose down": ["-v --volumes"],
};

const PACKAGE_COMMANDS = ["install i add", "uninstall remove rm un"];
const SUBCOMMANDS = new Map(["npm", "pnpm", "bun"].map((program) => [program, PACKAGE_COMMANDS]));

const unbundled = (word: string): string[] =>
  /^-[a-zA-Z]+$/.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : [word];

/** What one word says without spelling it: `git push origin +HEAD:main` forces, and names `main`. */
function impliedBy(word: string, calls: string[], flags: string[]): string[] {
  if (calls.includes("git branch")) {
    if (word === "-D") return ["-d", "--delete", "-f", "--force"];
    const isDelete = unbundled(word).includes("-d") || word === "--delete";
    return isDelete && (flags.includes("-f") || flags.includes("--force")) ? ["-D"] : [];
  }
  if (!calls.includes("git push")) return [];
  if (word.startsWith("-")) return word === "--mirror" ? ["-f", "--force"] : [];
  const branch = word.replace(/^\+?(.*:)?(refs\/heads\/)?/, "");
  return [branch, ...(/^\+./.test(word) ? ["-f", "--force"] : /^:./.test(word) ? ["-d", "--delete"] : [])];
}

/** The other spellings of each argument of a program. A long flag may be cut short, as git and GNU tools allow. */
export function synonymsOf(program: string, args: string[]): string[][] {
  const calls = Object.keys(FLAGS).filter((call) => {
    const [name, ...subcommand] = call.split(" ");
    return name === program && subcommand.every((word) => args.includes(word));
  });
  const groups = calls.flatMap((call) => FLAGS[call] ?? []).map((group) => group.split(" "));
  const subcommands = (SUBCOMMANDS.get(program) ?? []).map((group) => group.split(" "));
  const flags = [...new Set(args.filter((word) => word.startsWith("-")).flatMap(unbundled))];

  return args.map((word, at) => {
    const [, name = "", value = ""] = /^([^=]*)(.*)$/s.exec(word) ?? [];
    const isGiven = (flag: string): boolean =>
      unbundled(name).includes(flag) || (/^--./.test(name) && flag.startsWith(name));
    return [
      ...groups.flatMap((group) => (group.some(isGiven) ? group.map((flag) => flag + value) : [])),
      ...subcommands.flatMap((group) => (at === 0 && group.includes(word) ? group : [])),
      ...impliedBy(word, calls, flags),
    ];
  });
}

/** The names that a program goes by. A disk that ignores case finds git under the name GIT. */
export function namesOf(program: string): string[] {
  const lower = program.toLowerCase();
  return [program, lower, lower.replace(/(?<=^python|^pip)[\d.]+$/, "")];
}
