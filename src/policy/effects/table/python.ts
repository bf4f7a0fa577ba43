import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, interpreter, PUBLISHES, prints, REVEALS, RUNS, scripts, tasks } from "./common.ts";

const install: Row = {
  ...FETCHES,
  flags: "* -[td]=write --target=write --dest=write --prefix=write --root=write",
  raises: { destroy: "--user --system --break-system-packages" },
};

const PIP_FLAGS = "-[qv] --quiet --disable-pip-version-check --no-cache-dir";
const PIP: Table = {
  "install download wheel sync compile index": install,
  "list freeze show check tree": {
    ...prints("-[fvle] --files --verbose --local --editable --exclude-editable --format= --all"),
    raises: { network: "-[ou] --outdated --uptodate" },
  },
  // It may be the system's Python: the command does not say.
  uninstall: DESTROYS,
  cache: { commands: { "dir info list": prints(), "purge remove": DESTROYS } },
  config: REVEALS,
};

/** It loads the project's config or plugins, and may rewrite its operands. */
const rewrites: Row = { ...RUNS, operands: "write..." };

/**
 * What `python -m` and `uv run` commonly start. The project can supply its own module or program of any name, so each is
 * at least `run`.
 */
const TOOLS: Table = {
  // pytest empties the folder that --basetemp names.
  "pytest py.test": { ...RUNS, flags: "* --basetemp=delete --junitxml=write --junit-xml=write" },
  "mypy pyright basedpyright ty pyrefly pylint flake8 bandit vulture sphinx-build uvicorn gunicorn streamlit": RUNS,
  coverage: {
    commands: {
      run: {
        effect: "run",
        flags: "-[amp] --branch --source=",
        operands: "script",
        commands: { "pytest unittest": RUNS },
      },
      "report html xml json lcov combine erase": RUNS,
    },
  },
  twine: { commands: { check: RUNS, upload: PUBLISHES } },
  "mkdocs poe": { commands: scripts() },
  invoke: { shared: "*", commands: tasks() },
  alembic: { commands: { "history heads current show check revision": RUNS, "*": ASKS } },
  flask: { flags: "--app= --debug", commands: { "run routes": RUNS, "*": ASKS } },
  "django-admin ipython jupyter": ASKS,
};
const LAUNCHED: Table = {
  ...TOOLS,
  "ruff black isort": rewrites,
  pip: { shared: PIP_FLAGS, commands: { ...PIP, "list freeze show check tree": RUNS } },
};

const manage: Row = {
  commands: { "test check makemigrations showmigrations runserver": RUNS, "flush reset_db": DESTROYS, "*": ASKS },
};

const MODULES: Table = {
  ...LAUNCHED,
  "unittest doctest py_compile compileall build http.server": RUNS,
  "json.tool": { ...RUNS, flags: "* --indent=", operands: "read write" },
  "venv virtualenv": { ...rewrites, raises: { destroy: "--clear" } },
  "timeit code pdb cProfile profile runpy trace asyncio sqlite3 webbrowser IPython django": ASKS,
  // These have subcommands that publish or reveal a secret.
  "uv poetry pdm hatch flit pipx awscli dotenv keyring pre_commit celery": ASKS,
  "manage.py */manage.py": manage,
  "setup.py ./setup.py": { ...RUNS, raises: { publish: "upload upload_docs register" } },
};

const python: Row = {
  ...interpreter("-[mBEIOPSbdqsuv] -[WX]=", "-c=code", "-V --version", MODULES),
  env: "PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONIOENCODING PYTHONUTF8 PYTHONHASHSEED",
};

/** Starts a command in the project's environment, which it may first build. */
const inEnvironment: Row = {
  effect: "run",
  operands: "command",
  commands: { ...LAUNCHED, "python python3": python, "manage.py */manage.py": manage },
};

const UV_RUN = `-[Un] -p= --python= --extra= --group= --only-group= --package= --all-extras --all-groups --all-packages --dev
  --no-dev --no-sync --no-project --no-cache --locked --frozen --isolated --active --exact --env-file=`;
const UV_FETCHES = "-w= --with= --with-editable= --with-requirements=";

const uvx: Row = {
  effect: "none",
  flags: "-q -p= --quiet --python=",
  operands: "package",
  raises: { unknown: "--from=" },
};

const uv: Row = {
  shared: "-[qv] --quiet --verbose --offline --no-progress --color= --directory=folder --project=",
  env: "UV_NO_SYNC UV_FROZEN UV_LOCKED UV_NO_PROGRESS UV_OFFLINE",
  commands: {
    run: {
      ...inEnvironment,
      flags: `${UV_RUN} -m --module`,
      raises: { network: UV_FETCHES },
      forms: [{ if: "-s --script *.py -", operands: "script" }],
    },
    "sync add remove lock export tree": FETCHES,
    pip: { commands: PIP },
    build: { ...RUNS, flags: "* -o=write --out-dir=write" },
    "venv init": {
      effect: "edit",
      flags: "-p= --python= --seed --lib --app --package --name=",
      operands: "write",
      // It starts the interpreter that a path names.
      raises: { run: "-p=(*/*) --python=(*/*)", destroy: "--clear" },
    },
    version: { ...prints("--short"), forms: [{ if: "* --bump=", effect: "edit" }] },
    tool: { commands: { run: uvx, "list dir": prints(), "install upgrade": FETCHES, uninstall: DESTROYS } },
    python: {
      commands: {
        "list find dir": { ...prints("--only-installed"), raises: { run: "*/*" } },
        install: FETCHES,
        uninstall: DESTROYS,
      },
    },
    cache: { commands: { dir: prints(), "clean prune": DESTROYS } },
    self: DESTROYS,
    publish: PUBLISHES,
    auth: REVEALS,
    help: prints(),
  },
};

const PROJECT_MANAGER: Table = {
  run: inEnvironment,
  "install add remove update lock sync": FETCHES,
  "show list check graph": prints("--tree --lock"),
  "build test fmt": RUNS,
  env: { commands: { "info list show": prints("-p --path"), "remove prune": DESTROYS } },
  publish: PUBLISHES,
  config: REVEALS,
  shell: ASKS,
};

const RUFF = `-[qvsn] --quiet --verbose --silent --no-cache --isolated --preview --config=(*.toml) --exclude= --extend-exclude=
  --force-exclude --target-version= --line-length= --output-format= --color=`;

/** It rewrites its operands, unless one of the flags in `checks` is given. */
const formatter = (flags: string, checks: string): Row => ({
  effect: "edit",
  flags,
  operands: "write...",
  forms: [{ if: checks, effect: "read", operands: "read..." }],
});

export const PYTHON: Table = {
  ...TOOLS,
  "python python2 python3 python3.* pypy pypy3": python,
  "pip pip3 pip3.*": { shared: PIP_FLAGS, commands: PIP },
  "manage.py": manage,
  uv,
  uvx,
  pipx: { commands: { run: uvx, list: prints("--short"), "install upgrade inject": FETCHES, "uninstall*": DESTROYS } },
  "poetry pdm pipenv hatch rye pixi": { flags: "-[qvn] -C=folder --directory=folder", commands: PROJECT_MANAGER },
  "conda mamba micromamba": {
    commands: {
      run: { ...inEnvironment, flags: "-[np]= --name= --prefix= --no-capture-output" },
      "list info": prints("-e -n= --envs --name= --json"),
      "install create update search": FETCHES,
      "remove uninstall clean": DESTROYS,
      env: { commands: { "list export": prints(), "create update": FETCHES, remove: DESTROYS } },
    },
  },
  pyenv: { commands: { "version versions which root prefix": prints("--bare"), install: FETCHES, exec: ASKS } },
  "tox nox": {
    effect: "run",
    flags: "-[qvrp] -[es]= --session=",
    raises: { publish: "-[es]=(*publish*|*release*|*deploy*)" },
  },
  ruff: {
    commands: {
      check: {
        effect: "read",
        flags: `${RUFF} -e --select= --ignore= --extend-select= --statistics --diff --show-* --no-fix --exit-zero
          --unsafe-fixes -o=write --output-file=write`,
        forms: [{ if: "--fix --fix-only --add-noqa", effect: "edit", operands: "write..." }],
      },
      format: formatter(RUFF, "--check --diff"),
      "rule linter config version": prints("--all --output-format="),
    },
  },
  black: formatter("-[qvS] -[lt]= --quiet --line-length= --target-version= --exclude=", "--check --diff"),
  isort: formatter("-q --quiet --profile= --skip=", "-c --check --check-only --diff"),
  virtualenv: { effect: "edit", flags: "--system-site-packages --without-pip --prompt=", operands: "write" },
};
