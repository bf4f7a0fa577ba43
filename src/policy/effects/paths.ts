import { dirname } from "node:path";
import type { Effect } from "../../model/terms.ts";
import { type Disk, isWithin } from "./disk.ts";
import type { Access, Surroundings } from "./part.ts";
import { AGENT_SETTINGS, HOME_FOLDERS_WITH_SECRETS, holdsGuard, isGuardPath, isSecretPath } from "./sensitive.ts";
import { ANY, FOUND, listOf } from "./values.ts";

/** `move` takes a path away or puts another in its place. Like `delete`, it does not follow a last link. */
export type Use = Access | "move";
export type Zone = "project" | "temporary" | "outside";

const HOME_FOLDER = /^\/(root|(home|Users)\/[^/]+)(?=\/|$)/;
const TEMPORARY_FOLDER = /^(\/tmp|\/var\/tmp|\/var\/folders\/[^/]+\/[^/]+\/T)(?=\/|$)/;
const HARMLESS_DEVICE = /^\/dev\/(null|zero|u?random|tty|std(in|out|err)|fd\/[012])$/;

/** On macOS, /tmp, /var and /etc are links into /private. */
const withoutPrivate = (path: string): string => path.replace(/^\/private(?=\/(tmp|var|etc)(\/|$))/, "");
const overlaps = (path: string, folder: string): boolean => isWithin(path.toLowerCase(), folder.toLowerCase());

/** Judges paths by where they really lead. */
export class Places {
  readonly disk: Disk;
  readonly home: string;
  readonly tmpdir: string;
  readonly project: string | undefined;
  readonly #realHome: string;
  readonly #realTmpdir: string;
  readonly #guarded: string[];
  readonly #env: Record<string, string | undefined>;

  constructor(disk: Disk, { cwd, project, machine }: Surroundings) {
    const real = (path: string, follow = true): string => withoutPrivate(disk.realPath(path, follow) ?? path);
    this.disk = disk;
    this.#env = machine?.env ?? {};
    this.home = machine?.env.HOME || HOME_FOLDER.exec(cwd ?? "")?.[0] || "/home/~";
    this.tmpdir = machine ? (machine.env.TMPDIR ?? "") : "/tmp";
    this.#realHome = real(this.home);
    this.#realTmpdir = real(this.tmpdir.startsWith("/") ? this.tmpdir : "/tmp");
    const root = project && real(project);
    this.project = root && !isWithin(this.#realHome, root) ? root : undefined;
    const guarded = [machine?.stateDir ?? [], machine?.guarded ?? []].flat();
    this.#guarded = guarded.flatMap((path) => [real(path), real(path, false)]);
  }

  /** Undefined if that cannot be known. */
  locate(text: string, folder: string, followLast = true): string | undefined {
    const path = text.startsWith("/") ? text : `${folder}/${text}`;
    return path.includes(ANY) ? undefined : this.disk.realPath(path, followLast);
  }

  /** The temporary folder that holds a real path. The home folder is never temporary, wherever it lies. */
  #temporaryRoot(path: string): string | undefined {
    const own = isWithin(path, this.#realTmpdir) && !/^\/(home|Users)?$/.test(this.#realTmpdir);
    const root = own ? this.#realTmpdir : TEMPORARY_FOLDER.exec(path)?.[0];
    const inHome = isWithin(path, this.#realHome) && !(root && isWithin(dirname(root), this.#realHome));
    return inHome ? undefined : root;
  }

  zoneOf(realPath: string): Zone {
    const path = withoutPrivate(realPath);
    if (isWithin(path, this.project)) return "project";
    return this.#temporaryRoot(path) ? "temporary" : "outside";
  }

  isTemporaryRoot(realPath: string): boolean {
    const path = withoutPrivate(realPath);
    return this.#temporaryRoot(path) === path;
  }

  /** A real path as a name shows it: from the project or the home folder, if it is in one. */
  nameOf(realPath: string): string {
    const path = withoutPrivate(realPath);
    if (isWithin(path, this.project)) return `.${path.slice(this.project?.length)}`;
    return isWithin(path, this.#realHome) ? `~${path.slice(this.#realHome.length)}` : path;
  }

  /** The effect of using a path from a folder. */
  judge(use: Use, text: string, folder: string): Effect {
    if (use === "list") return "read";
    const found = text.indexOf(FOUND);
    const real = this.locate(text, folder, use === "read" || use === "write");
    const unsure = real === undefined || (found >= 0 && text.includes("..", found));
    const effect = unsure ? undefined : this.#judgeReal(use, withoutPrivate(real));
    if (effect === "edit" && real) {
      this.disk.changed.add(real);
      if (use !== "delete") this.disk.authored.push(real);
    }

    // A link's own name counts too: .env may be a link to a file with a harmless name.
    const scratch = use === "delete" && effect === "edit";
    if (!scratch && (isSecretPath(text) || (use !== "read" && isGuardPath(text) && !text.includes(".."))))
      return "secret";
    if (use === "read" && found >= 0 && effect === "read") return this.judge(use, text.slice(0, found), folder);
    // What a search finds may be a link or a guard.
    if (effect === undefined || (found >= 0 && effect === "edit")) return use === "delete" ? "destroy" : "unknown";
    return effect;
  }

  /** Whether a real path is among an agent's settings that a variable or a link has put under another name. */
  #isMovedGuard(path: string): boolean {
    return Object.entries(AGENT_SETTINGS).some(([usual, variables]) =>
      [`${this.home}/${usual}`, ...listOf(variables).map((name) => this.#env[name])].some((place) => {
        const real = place?.startsWith("/") && withoutPrivate(this.disk.realPath(place, true) ?? place);
        if (!real || !overlaps(path, real) || isWithin(this.#realHome, real)) return false;
        return isGuardPath(usual + path.slice(real.length));
      }),
    );
  }

  #judgeReal(use: Use, path: string): Effect {
    if (HARMLESS_DEVICE.test(path) && (use === "read" || use === "write")) return "read";
    if (/^\/dev\/(tcp|udp)\//.test(path)) return use === "read" ? "network" : "publish";
    if (this.#guarded.some((guarded) => overlaps(path, guarded))) return "secret";
    const zone = this.zoneOf(path);
    const holdsGuarded = this.#guarded.some((guarded) => overlaps(guarded, path));
    if (use === "read") {
      if (isSecretPath(path)) return "secret";
      // A program that is given a folder may read all that is in it.
      const holdsSecrets =
        HOME_FOLDER.exec(path)?.[0] === path ||
        listOf(HOME_FOLDERS_WITH_SECRETS).some((name) => overlaps(`${this.#realHome}/${name}`, path));
      return zone !== "project" && (holdsGuarded || holdsSecrets) ? "secret" : "read";
    }

    const whole = use !== "write";
    const holdsWork = [this.project, this.#realHome].some((kept) => kept && overlaps(kept, path));
    if (whole && (holdsWork || this.isTemporaryRoot(path))) return "destroy";
    if (holdsGuarded && (whole || (zone !== "project" && !this.isTemporaryRoot(path)))) return "secret";
    if (use === "delete" && zone === "temporary") return "edit";
    if (isSecretPath(path) || isGuardPath(path) || holdsGuard(path) || this.#isMovedGuard(path)) return "secret";
    return zone === "outside" || use === "delete" || /\/\.git\//i.test(path) ? "destroy" : "edit";
  }
}
