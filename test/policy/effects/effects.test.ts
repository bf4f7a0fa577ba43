import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { effectOfPath, readEffects } from "../../../src/policy/effects/effects.ts";
import { commands } from "./commands.ts";
import { makeScratch } from "./scratch.ts";

const scratch = makeScratch();
afterAll(scratch.remove);
const onDisk = scratch.surroundings;
const textOnly = { cwd: "/Users/dev/code/project" };

const causesOf = (command, where = onDisk) => readEffects(command, where).flatMap(({ causes }) => causes);
const effectsOf = (command, where = onDisk) => [...new Set(causesOf(command, where).map(({ effect }) => effect))];

const RANKED = ["secret", "destroy", "publish", "unknown", "network", "run", "edit", "read"];
const gravestOf = (command, where = onDisk) => RANKED.find((effect) => effectsOf(command, where).includes(effect));

/** One command a line, in which ⏎ is a line break and § a dollar sign that a template would take for its own. */
const lines = ({ raw: [text] }) =>
  text
    .trim()
    .split(/\n\s*/)
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("§", "$"));

const BY_TEXT = {
  read: lines`
    ls -la 2>&1 | tail -5
    cat a.txt 2>/dev/null || echo none # why
    for f in src/*.txt; do echo "== §{f##*/}"; cat "$f"; done
    for d in src plain; do (cd $d && ls); done
    find . -name '*.txt' -print0 | xargs -0 wc -l | sort -n
    find src -type f -exec grep -l x {} \;
    find src -name '*.txt' | while IFS= read -r f; do head -3 "$f"; done
    n=$(wc -l < a.txt); if [ $n -gt 3 ]; then echo big; fi
    n=$(grep -c x a.txt); echo $((n+1))
    diff <(sort a.txt) <(sort names)
    sed -n '/^func/,/^}/p' a.txt
    awk -F: '$3 > 100 {printf "%s | %s\n", $1, $2}' a.txt
    jq -r '.[] | select(.env) | .name' a.txt
    rg -n token -g '!.env'
    grep -n API_KEY .env.example
    stat -f '%z' a.txt; date -v-1d +%F
    LC_ALL=C timeout 5 nice sort a.txt
    zsh -lc 'set -euo pipefail; ls ~/.ssh'
    cat <<'EOF'⏎$(bad)⏎EOF`,
  edit: lines`
    git commit -m "$(cat <<'EOF'⏎Fix it (don't break $x)⏎EOF⏎)"
    cat > new.txt <<EOF⏎$HOME⏎EOF
    cd src⏎touch new.txt
    cd src && touch ../new.txt
    mkdir -p src/{a,b}/c && cp a.txt{,.bak}
    sed -i '' 's/a/b/g' a.txt
    sed -i.bak -e 1d a.txt
    sort -o sorted.txt a.txt
    truncate -s 0 a.txt
    for f in plain/*.txt; do mv "$f" "§{f%.txt}.md"; done
    f() { local name=new.txt; touch "$name"; }; f
    ls | tee /tmp/list.txt
    d=$(mktemp -d); cp a.txt "$d"/; rm -rf "$d"`,
  run: lines`
    ./bad
    bash scripts/build.sh 2>&1 | tail
    source .venv/bin/activate`,
  network: lines`cat < /dev/tcp/example.com/80`,
  publish: lines`
    echo "$(env nice git push)"
    echo main | xargs git push origin`,
  destroy: lines`
    rm -r src
    rm -rf /tmp
    find . -name '*.o' -delete
    find src -exec rm {} +
    echo x > ../kept.txt
    cd ..⏎touch new.txt
    cd missing/deep; touch ../../new.txt
    f=~/notes; sort -o "$f" a.txt
    ln -s ../kept.txt link
    echo x > a.txt > ../kept.txt
    sudo ls
    if true; then kill 1; fi`,
  secret: lines`
    cat .env
    cat .e*
    cat < ~/.ssh/id_ed25519
    cd ~/.ssh && cat config
    grep -r password ~
    echo "$GITHUB_TOKEN"
    env | sort
    date -f .env
    echo x >> .git/hooks/pre-commit
    mv hooks .git/hooks
    sed -i 1d .claude/settings.json
    touch ~/.countersign/exec-approvals.json`,
  unknown: lines`
    frobnicate
    $program a.txt
    ls --color "$(bad)"
    sort --compress-program=bad a.txt
    rg --pre bad x
    sed 's/x/bad/e' a.txt
    sed 'w new.txt' a.txt
    awk 'BEGIN{system("bad")}'
    NODE_OPTIONS=--require=./bad ls
    PATH=src; ls
    eval ls
    cat a.txt | sh
    ls *(e:bad:)
    [ "$a" "$b" ]
    echo $((n))
    touch "$(cat names)"
    local f=a.txt; touch "$f"
    sh -c 'd=src; d=.. :; touch $d/x'
    cd .. && exit 1 2; ls
    touch plain/***/kept.txt
    ls 'a`,
};

describe.each(Object.entries(BY_TEXT))("%s", (effect, all) => {
  test.each(all)("%j, on a machine and from the text alone", (command) => {
    expect([gravestOf(command), gravestOf(command, textOnly)]).toEqual([effect, effect]);
  });
});

test.each([
  ["echo x > out.txt", "destroy"],
  ["touch dangling", "destroy"],
  ["touch o*/kept.txt", "destroy"],
  ["truncate -s 0 $TMPDIR/escape.txt", "destroy"],
  ["cd out && touch new.txt", "destroy"],
  ["cp -r plain/. .", "destroy"],
  ["sed -i 1d out/back.txt", "destroy"],
  ["mv out.txt new.txt; echo x > new.txt", "unknown"],
  ["cat inner/key", "secret"],
  ["cat ~/state/approvals.json", "secret"],
  ["git checkout names", "destroy"],
  ["git -C src checkout deep", "destroy"],
  ["git checkout topic", "edit"],
  ["git checkout -b names", "edit"],
  ["touch inner/../new.txt", "edit"],
  ["cd src\ntouch ../new.txt", "edit"],
])("the disk shows that %j is %s", (command, effect) => {
  expect(gravestOf(command)).toBe(effect);
});

test("each effect comes with the words that cause it", () => {
  expect(causesOf("cat .env > ../copy && sort --compress-program=bad")).toEqual(
    expect.arrayContaining([
      { effect: "secret", words: "cat .env" },
      { effect: "destroy", words: "> ../copy" },
      { effect: "unknown", words: "sort --compress-program" },
    ]),
  );
});

test.each([
  ["frobnicate build --fast", { name: "frobnicate build", grantable: true, inline: false }],
  ["perl -e 1", { grantable: false, inline: true }],
  ["echo bad > x.sh; sh x.sh", { grantable: false, inline: true }],
  ["cd src; ./x", { cwd: undefined, folders: [`${textOnly.cwd}/src`, textOnly.cwd] }],
])("the last part of %j is %j", (command, part) => {
  expect(readEffects(command, textOnly).at(-1)).toMatchObject(part);
});

test("an exact argv is not read as shell text", () => {
  expect(effectsOf(["echo", "$(bad)", ">", "../x"])).toEqual(["read"]);
});

test("a user's row describes a program", () => {
  const programs = { acme: { commands: { show: { effect: "read", flags: "-o=write" }, ship: "publish" } }, ls: "run" };
  const all = ["acme show", "acme show -o x", "acme show -z", "acme ship", "acme other", "ls"];
  const effects = all.map((command) => gravestOf(command, { ...onDisk, programs }));
  expect(effects).toEqual(["read", "edit", "unknown", "publish", "unknown", "run"]);
});

describe("a user's row adds to the built-in one", () => {
  const programs = {
    git: { commands: { lg: "read", "p*": "read", status: { flags: "--new" }, stash: "destroy" } },
    gh: { commands: { pr: { commands: { create: { flags: "--new" } } } } },
    npm: { commands: { run: { commands: { "*": "read" } } } },
    curl: { raises: { publish: "*.internal" } },
    sed: { flags: "--debug" },
    "kubectl find": "publish",
    sh: "read",
  };

  test.each([
    ["git lg", "read"],
    ["git lg --output=x", "unknown"],
    ["git push", "publish"],
    ["git status -s --new", "read"],
    ["git stash pop", "destroy"],
    ["git checkout names", "destroy"],
    ["gh pr create --new", "publish"],
    ["npm run lint", "read"],
    ["npm run deploy", "publish"],
    ["curl -G a.internal", "publish"],
    ["curl -d a example.com", "publish"],
    ["sed --debug -i 1d ../kept.txt", "destroy"],
    ["kubectl get pods", "publish"],
    ["kubectl get secrets", "secret"],
    ["find .", "publish"],
    ["sh -c 'git push'", "publish"],
  ])("%j is %s", (command, effect) => {
    expect(gravestOf(command, { ...onDisk, programs })).toBe(effect);
  });
});

test.each([
  ["write", "src/new.txt", "edit"],
  ["write", "out.txt", "destroy"],
  ["write", ".claude/settings.local.json", "secret"],
  ["read", "~/.ssh/id_ed25519", "secret"],
])("a tool's %s of %s is %s", (access, path, effect) => {
  expect(effectOfPath(access, path, onDisk)).toBe(effect);
});

test("any text is read without an error, and every cause has words", async () => {
  const scraps = fc.array(fc.constantFrom(..."'\"`\\$(){}[]<>|&;#*~= \n\0", "ls", "cd", "<<", "for", "do", "if"));
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    scraps.map((each) => each.join("")),
    fc.tuple(commands, fc.nat(80)).map(([command, at]) => command.slice(0, at) + command.slice(at + 1)),
  );
  const property = fc.property(text, (command) => causesOf(command, textOnly).every(({ words }) => words !== ""));
  await fc.assert(property, { seed: 13, numRuns: 400 });
});

test("adding a command never removes an effect", async () => {
  const property = fc.property(commands, commands, (first, second) => {
    const joined = effectsOf(`(${first}\n)\n${second}`, textOnly);
    expect(joined).toEqual(expect.arrayContaining(effectsOf(first, textOnly)));
  });
  await fc.assert(property, { seed: 13, numRuns: 100 });
});

test.each([
  "sed --in-pl 1d ../kept.txt",
  "yq --inpl .a=1 ../kept.yml",
  "sort --outp ../kept.txt a.txt",
  "cp --target-dir .. a.txt",
])("%j abbreviates a flag that matters, so it asks and no grant covers it", (command) => {
  const [part] = readEffects(command, onDisk);
  expect(part.causes.map(({ effect }) => effect)).toContain("unknown");
  expect(part.grantable).toBe(false);
});

test.each([
  ["too long", "ls; ".repeat(300_000)],
  ["too deeply nested", `${"echo $(".repeat(2000)}ls${")".repeat(2000)}`],
  ["full of braces", `echo ${"{a,b}".repeat(40)}`],
  ["full of loops", `${"for a in 1 2 3; do ".repeat(30)}ls${"; done".repeat(30)}`],
  ["recursive", "f() { f; f; }; f"],
])("a command that is %s is refused, and no grant covers it", (_, command) => {
  const refused = readEffects(command, textOnly).filter(({ grantable }) => !grantable);
  expect(refused.flatMap(({ causes }) => causes.map(({ effect }) => effect))).toContain("unknown");
});
