import { describeFinding, type Finding } from "../base/finding.ts";

export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly findings: readonly Finding[];

  constructor(file: string, findings: readonly Finding[]) {
    super(
      [`${file} is not a usable config:`, ...findings.map((finding) => `  ${describeFinding(finding)}`)].join("\n"),
    );
    this.findings = findings;
  }
}

export interface ConfigFile {
  path: string;
  /** Parsed but unchecked. Empty if the default file does not exist. */
  content: unknown;
}
