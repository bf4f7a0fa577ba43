import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, PUBLISHES, prints, REVEALS, RUNS } from "./common.ts";

/** Others see it, and something is lost. */
const REMOVES: Row = { ...DESTROYS, raises: { publish: "*" } };

const SECRETS =
  "secret secrets secret/* secrets/* secret.* secrets.* secret,* secrets,* *,secret *,secrets *,secret,* *,secrets,*";

/** A kubeconfig can name a program to start, and the others send the credentials elsewhere. */
const OTHER_CLUSTER = "-s= --kubeconfig= --server=";

const get: Row = {
  ...prints(`-[Aw] -[lL]= -f=read --all-namespaces --watch --no-headers --show-* --ignore-not-found --selector=
    --field-selector= --sort-by= --containers --recursive --for= --timeout= --client --short --namespaced=?
    -o=(json|yaml|wide|name|jsonpath=*|custom-columns=*|go-template=*)
    --output=(json|yaml|wide|name|jsonpath=*|custom-columns=*|go-template=*)`),
  raises: { secret: `${SECRETS} Secret* SECRET* *,Secret* --raw=`, unknown: OTHER_CLUSTER },
};

const kubectl: Row = {
  help: "-h --help",
  shared: "-n= --namespace= --context= --request-timeout=",
  raises: { unknown: OTHER_CLUSTER },
  commands: {
    "get describe top events explain wait version cluster-info api-resources api-versions": get,
    logs: prints(
      "-[fp] -[cl]= --follow --previous --timestamps --prefix --all-containers --container= --selector= --tail= --since= --since-time=",
    ),
    "diff kustomize": { effect: "network", flags: "-R -[fk]=read --filename=read" },
    auth: { commands: { "can-i whoami": prints("--list"), "*": PUBLISHES } },
    config: {
      commands: {
        "current-context get-contexts get-clusters": prints("-o="),
        view: { ...prints("-o= --minify"), raises: { secret: "--raw --flatten" } },
        "*": REVEALS,
      },
    },
    rollout: { commands: { "status history": get, "*": PUBLISHES } },
    "apply create replace patch edit set scale autoscale expose label annotate taint cordon uncordon run": PUBLISHES,
    "delete drain": REMOVES,
    exec: { grantable: false, flags: "-[itq] -c= --stdin --tty --container=", operands: "text remote" },
    "*": ASKS,
  },
};

const helm: Row = {
  help: "-h --help",
  shared: "-n= --namespace= --kube-context=",
  commands: {
    // As JSON or YAML, it holds the release's values.
    status: { ...prints("--revision= --show-*"), raises: { secret: "-o= --output=" } },
    "list ls history version": prints("-[aAq] -o= --all --all-namespaces --short --output="),
    "template lint": {
      effect: "read",
      flags:
        "-s= -f=read --values=read --set= --set-string= --show-only= --version= --debug --strict --include-crds --output-dir=write",
      raises: { unknown: "--post-renderer=" },
    },
    "show search pull dependency dep": FETCHES,
    repo: { commands: { list: prints(), "add update": FETCHES } },
    "get registry": REVEALS,
    "install upgrade rollback push test": PUBLISHES,
    "uninstall delete del un": REMOVES,
    "*": ASKS,
  },
};

const terraform: Row = {
  help: "-h -help --help",
  style: "go",
  flags: "-chdir=folder",
  commands: {
    version: prints("-json"),
    fmt: {
      effect: "edit",
      flags: "-recursive -diff -no-color",
      operands: "write...",
      forms: [{ if: "-check", effect: "read", operands: "read..." }],
    },
    // These start the providers that the project names.
    "validate graph providers": RUNS,
    plan: { ...RUNS, flags: "* -out=write" },
    "init get": { ...FETCHES, raises: { publish: "-migrate-state -force-copy" } },
    // State holds passwords in the clear.
    "output show console login logout": REVEALS,
    state: { commands: { list: FETCHES, "show pull": REVEALS, rm: REMOVES, "*": PUBLISHES } },
    workspace: { commands: { "list show": prints(), delete: REMOVES, "*": ASKS } },
    apply: { ...PUBLISHES, raises: { destroy: "-destroy" } },
    "import refresh taint untaint force-unlock test": PUBLISHES,
    destroy: REMOVES,
    "*": ASKS,
  },
};

export const CLUSTERS: Table = {
  "kubectl oc": kubectl,
  helm,
  "terraform tofu": terraform,
  kustomize: { commands: { build: { effect: "read", flags: "-o=write", raises: { unknown: "--enable-*" } } } },
  "helmfile istioctl linkerd velero k9s stern tilt kubectx kubens kubeseal crane skopeo oras ko": ASKS,
  "kind minikube k3d": { commands: { "get status version": prints(), "delete stop": DESTROYS, "*": ASKS } },
};
