// Other ways to write the flags that people most often put on the deny and ask lists.

/** By the name of a part. The flags of one group mean the same. */
const SYNONYMS: Record<string, string[]> = {
  rm: ["-r -R --recursive", "-f --force"],
  chmod: ["-R --recursive"],
  chown: ["-R --recursive"],
  "git push": ["-f --force", "-d --delete"],
  "git commit": ["-n --no-verify", "-a --all"],
  "git add": ["-A --all", "-f --force"],
  "git branch": ["-d --delete", "-f --force"],
  "git checkout": ["-f --force"],
  "git clean": ["-f --force"],
  "git tag": ["-d --delete", "-f --force"],
  "npm install": ["-g --global"],
  "kubectl delete": ["-A --all-namespaces"],
  "docker compose down": ["-v --volumes"],
};

/** Flags that an operand stands for: `git push origin +main` forces, and `:main` deletes. */
function impliedBy(name: string, args: string[]): string[] {
  if (name !== "git push") return [];
  return args.flatMap((arg) => (/^\+./.test(arg) ? "--force" : /^:./.test(arg) ? "--delete" : []));
}

/** Every spelling of those flags of a call that have several. */
export function flagSynonyms(name: string, args: string[]): string[] {
  const groups = Object.hasOwn(SYNONYMS, name) ? (SYNONYMS[name] ?? []) : [];
  if (groups.length === 0) return [];
  const unbundled = args.flatMap((arg) => (/^-[a-zA-Z]+$/.test(arg) ? [...arg.slice(1)].map((one) => `-${one}`) : arg));
  const given = new Set([...unbundled, ...impliedBy(name, args)]);
  return groups
    .map((group) => group.split(" "))
    .flatMap((flags) => (flags.some((flag) => given.has(flag)) ? flags : []));
}
