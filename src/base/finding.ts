/** An error or a warning about one key of the config. The message says how to fix it. */
export interface Finding {
  key: string;
  message: string;
}

export function describeFinding({ key, message }: Finding): string {
  return key ? `${key}: ${message}` : message;
}
