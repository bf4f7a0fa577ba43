/** Where an agent does more, or less, than the protocol says. */
export interface Quirks {
  /** The title of an `execute` call is exactly its command. From another agent, a title is prose. */
  titleIsCommand?: boolean;
  /** Reads the folder and purpose of a command from the text that goes with it. */
  readNote?(note: string): { inSessionFolder: boolean; purpose?: string };
}

/** By `agentInfo.name` in the reply to `initialize`. */
export const QUIRKS: ReadonlyMap<unknown, Quirks> = new Map([
  [
    "gemini-cli",
    {
      titleIsCommand: true,
      // The other form is `[in FOLDER]`. The model writes that folder, and could make it seem to end early.
      readNote: (note: string) => ({
        inSessionFolder: note.startsWith("[current working directory "),
        purpose: /\] \((.*)\)(?: \[background\])?$/.exec(note)?.[1],
      }),
    },
  ],
]);
