/** Something wrong or doubtful at one key of the config. The message includes the mend. */
export interface Finding {
  key: string;
  message: string;
}

export function describeFinding({ key, message }: Finding): string {
  return key ? `${key}: ${message}` : message;
}
