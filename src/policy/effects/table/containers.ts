import type { Row, Table } from "../row.ts";
import { ONE } from "../values.ts";
import { ASKS, DESTROYS, FETCHES, PUBLISHES, prints, REVEALS, RUNS, valued } from "./common.ts";

const lists = prints("-[aqsl] -[fn]= --all --quiet --size --latest --no-trunc --digests --filter= --format= --last=");
const logs = prints("-[ft] -n= --follow --timestamps --details --no-color --no-log-prefix --tail= --since= --until=");
const WHOLE = "*Env*|*.}}*|*.?}}*|*.Config}}*|*.Config?}}*|json".replaceAll("?", ONE);
/** A container's settings include its environment, so only a chosen field is harmless. */
const inspect: Row = {
  ...REVEALS,
  forms: [{ if: "-f= --format=", effect: "read", raises: { secret: valued("-f --format", WHOLE) } }],
};

const build: Row = {
  ...RUNS,
  flags: "* -o=write --output=write",
  raises: {
    publish: "--push -o=(*push=true*|*registry*) --output=(*push=true*|*registry*) --cache-to=(*registry*)",
    secret: "--secret= --ssh=",
  },
};

/** What runs in a container can reach whatever is mounted, and the name does not say what that is. */
const exec: Row = {
  grantable: false,
  flags: "-[ditT] -[euw]= --detach --interactive --tty --no-TTY --rm --no-deps --env= --user= --workdir= --env-file=",
  operands: "text remote",
};

const CONTAINER: Table = {
  "ps ls list top port diff": lists,
  stats: prints("-a --all --no-stream --format="),
  logs,
  inspect,
  exec,
  run: {
    ...exec,
    flags: `${exec.flags} -[pv]= --name= --publish= --volume= --mount= --network= --platform= --entrypoint=`,
  },
  "create cp attach": ASKS,
  "start unpause wait": RUNS,
  "stop kill restart pause rm remove prune": DESTROYS,
};

const IMAGE: Table = {
  "images ls list history": lists,
  build,
  "pull search": FETCHES,
  tag: RUNS,
  push: PUBLISHES,
  "rmi rm remove prune": DESTROYS,
};

const compose: Row = {
  flags: "-p= -f=read --project-name= --file=read --profile= --env-file= --progress= --project-directory=folder",
  commands: {
    "ps ls images top port version": { ...lists, flags: `${lists.flags} --services --status= --short` },
    logs,
    // It prints the files with the values of .env filled in.
    config: { ...REVEALS, forms: [{ if: "-q --quiet --services --volumes --images --profiles", effect: "read" }] },
    build,
    "up start create restart stop watch": { ...RUNS, raises: { destroy: "-V --renew-anon-volumes" } },
    // Without these flags it removes only what `up` makes again.
    down: { ...RUNS, raises: { destroy: "-v --volumes --rmi=" } },
    "exec run": exec,
    pull: FETCHES,
    "push publish": PUBLISHES,
    "rm kill": DESTROYS,
    "*": ASKS,
  },
};

const docker: Row = {
  help: "--help",
  forms: [{ if: "-v", effect: "read" }],
  raises: { unknown: "-[Hc]= --host= --context= --config=" },
  env: "DOCKER_BUILDKIT BUILDKIT_PROGRESS COMPOSE_PROJECT_NAME COMPOSE_PROFILES",
  commands: {
    ...IMAGE,
    ...CONTAINER,
    container: { commands: { ...CONTAINER, "*": ASKS } },
    image: { commands: { ...IMAGE, inspect: lists } },
    compose,
    "buildx builder": { commands: { "build bake": build, "ls version du": lists, "prune rm": DESTROYS, "*": ASKS } },
    "volume network context system": {
      commands: { "ls list inspect show df info": lists, "rm remove prune": DESTROYS, "*": ASKS },
    },
    "info version": lists,
    "login logout secret": REVEALS,
    "stack service swarm manifest": PUBLISHES,
    "*": ASKS,
  },
};

export const CONTAINERS: Table = { "docker podman nerdctl": docker, "docker-compose podman-compose": compose };
