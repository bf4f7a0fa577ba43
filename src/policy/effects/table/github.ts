import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, NOT_KNOWN, PUBLISHES, prints, REVEALS, valued, WRITING_METHODS } from "./common.ts";

const OUTPUT = "--json= -[qt]= --jq= --template=";
/** gh's jq can print the environment, and so the token. */
const PRINTS_ENV = valued("-q --jq", "env|env.*|env[*|*(env*|*$ENV*");

const FILTERS = `-[LSs]= --limit= --search= --state= --author= --assignee= --label= --app= --mention= --milestone= --base=
  --head= --owner= --org= --sort= --order= --language= --topic= --visibility=`;

const views = (flags = ""): Row => ({ ...prints(`${OUTPUT} ${flags}`), raises: { secret: PRINTS_ENV } });
const lists = (flags = ""): Row => views(`${FILTERS} ${flags}`);

/** A group such as `gh pr`: whatever is not listed as harmless changes something that others see. */
const group = (harmless: Table): Row => ({
  commands: { ...harmless, "delete delete-*": { ...PUBLISHES, raises: { destroy: "*" } }, "*": PUBLISHES },
});

const FIELDS = "-f= --raw-field= -F=read --field=read";
const method = (names: string): string => valued("-X --method", names);
const field = (values: string): string => valued("-f -F --raw-field --field", values);
const WRITES = `--input=read ${valued("-H --header", "*override*")}`;
const API_RAISES = { network: "http://* https://* --hostname=", secret: PRINTS_ENV, unknown: method(NOT_KNOWN) };

/** The method is GET until a field or a body makes it POST. GraphQL is always POST, and writes only by a mutation. */
const api: Row = {
  effect: "read",
  flags: `-i -[Hpqt]= --include --paginate --slurp --silent --header= --preview= --jq= --template= --cache=
    ${method("GET|HEAD")}`,
  operands: "text",
  raises: { ...API_RAISES, publish: `${WRITES} ${method(WRITING_METHODS)} ${FIELDS}` },
  forms: [
    {
      if: "graphql",
      flags: `${FIELDS} ${method("POST")}`,
      raises: {
        ...API_RAISES,
        publish: `${WRITES} ${field("*mutation*|query=@*")}`,
        unknown: `${method(NOT_KNOWN)} ${field(`query=${NOT_KNOWN}`)}`,
      },
    },
    { if: method("GET"), flags: FIELDS, raises: { ...API_RAISES, publish: `${WRITES} ${method(WRITING_METHODS)}` } },
  ],
};

const clone: Row = { effect: "network", operands: "text write", raises: { unknown: "--" } };

const gh: Row = {
  shared: "-R= --repo= --help",
  help: "-h --help",
  env: "GH_REPO GH_PROMPT_DISABLED GH_NO_UPDATE_NOTIFIER GH_FORCE_TTY",
  commands: {
    api,
    pr: group({
      "list ls": lists("-d -[aABHl]= --draft"),
      "view status": views("-c --comments --conflict-status"),
      checks: views("-i= --watch --fail-fast --required --interval="),
      diff: prints("-e= --name-only --patch --color= --exclude="),
      "checkout co": {
        effect: "network",
        flags: "-b= --branch= --detach --recurse-submodules",
        operands: "text",
        raises: { destroy: "-f --force" },
      },
    }),
    "issue discussion": group({ "list ls": lists("-[aAlm]= --type="), "view status": views("-c --comments") }),
    run: group({
      "list ls": lists("-a -[bceuw]= --all --branch= --commit= --created= --event= --status= --user= --workflow="),
      view: views("-v -[aj]= --log --log-failed --exit-status --verbose --attempt= --job="),
      watch: prints("-i= --compact --exit-status --interval="),
      download: { effect: "network", flags: "-[np]= --name= --pattern= -D=write --dir=write", operands: "text" },
    }),
    workflow: group({ "list ls": lists("-a --all"), view: prints("-y -r= --yaml --ref=") }),
    release: group({
      "list ls": lists("--exclude-drafts --exclude-pre-releases"),
      view: views(),
      download: {
        effect: "network",
        flags: "-[Ap]= --archive= --pattern= --clobber --skip-existing -[DO]=write --dir=write --output=write",
        operands: "text",
      },
    }),
    repo: group({
      "list ls": lists("-l= --archived --no-archived --fork --source"),
      view: views("-b= --branch="),
      clone,
      "set-default": ASKS,
    }),
    gist: group({ "list ls": lists("--public --secret"), view: prints("-r -f= --raw --files --filename="), clone }),
    "label cache org ruleset variable project": group({
      "list ls view get check item-list field-list": lists("-[eko]= --env= --key= --ref= --format= --closed"),
    }),
    search: {
      commands: {
        "code commits issues prs repos": { ...views("*"), raises: { unknown: "-w --web", secret: PRINTS_ENV } },
      },
    },
    status: prints("-[eo]= --exclude= --org="),
    auth: {
      commands: {
        status: { ...prints("-a -h= --active --hostname= --json= --jq="), raises: { secret: "-t --show-token" } },
        "*": REVEALS,
      },
    },
    "secret ssh-key gpg-key": { commands: { "list ls": lists("-[aeo]= --env="), "*": REVEALS } },
    // An alias, an editor or a pager is a program that a later, harmless call would start.
    "config alias": { commands: { "list ls get": prints("-h= --host="), "*": REVEALS } },
    "extension ext": { commands: { "list ls": prints(), remove: DESTROYS, "*": ASKS } },
    "version help": prints(),
    "*": ASKS,
  },
};

const glab: Row = {
  shared: "-R= --repo=",
  help: "-h --help",
  commands: {
    api,
    "mr issue ci pipeline release repo label incident snippet schedule": group({
      "list ls view diff status get trace": prints(
        "-[Ac] -[FPp]= --all --closed --merged --comments --output= --per-page= --page= --assignee= --author= --label= --branch=",
      ),
      "checkout clone": { effect: "network", operands: "text write" },
    }),
    auth: { commands: { status: { ...prints(), raises: { secret: "-t --show-token" } }, "*": REVEALS } },
    "variable token config alias ssh-key": REVEALS,
    version: prints(),
    "*": ASKS,
  },
};

export const GITHUB: Table = { gh, glab, actionlint: { effect: "read", flags: "-color -no-color -oneline -verbose" } };
