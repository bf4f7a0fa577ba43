const ENTITIES: Readonly<Record<string, string>> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** Escapes text so that Slack cannot read a `<…>` mention or link in it. */
export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Converts Slack's markup back to the text that the person typed. */
export function typedText(markup: string): string {
  return markup
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
      return label || target.replace(/^!/, "@");
    })
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

/** What a person typed, without a leading mention of this bot. */
export function typedMessage(markup: string, botUserId: string): { text: string; mentioned: boolean } {
  const mention = /^\s*<@(\w+)(?:\|[^>]*)?>[:,]?/.exec(markup);
  const mentioned = mention?.[1] === botUserId;
  const typed = typedText(mentioned ? markup.slice(mention[0].length) : markup).trim();
  // A command pasted from a card keeps its code formatting.
  const text = /^(`|```)([^`]+)\1$/.exec(typed)?.[2]?.trim() ?? typed;
  return { text, mentioned };
}
