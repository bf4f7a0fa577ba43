/** Something wrong or doubtful at one key of the config. The message includes the mend. */
export interface Finding {
  key: string;
  message: string;
}

export function describeFinding({ key, message }: Finding): string {
  return key ? `${key}: ${message}` : message;
}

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
