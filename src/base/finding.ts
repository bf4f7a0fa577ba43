/** An error or a warning about one key. The message has the format `CAUSE` or `CAUSE; HOW TO FIX IT`. */
export interface Finding {
  key: string;
  message: string;
}

export function describeFinding({ key, message }: Finding): string {
  return key ? `${key}: ${message}` : message;
}

export function splitFinding({ message }: Finding): { cause: string; mend: string } {
  const [cause = message, ...mend] = message.split("; ");
  return { cause, mend: mend.join("; ") };
}
