import type { Block, Message } from "../../src/channel/index.ts";

const MAX_CONTENT_CHARS = 2000;
const FENCE = "```";

/**
 * A card is plain message text, not an embed. A reader's settings or a moderator can hide an embed,
 * which would leave the buttons without the request.
 */
export function markdown({ headline, blocks }: Pick<Message, "headline" | "blocks">): string {
  return [...(headline ? [renderHeadline(headline)] : []), ...blocks.map(renderBlock)].join("\n");
}

export function fits(message: Pick<Message, "headline" | "blocks">): boolean {
  return markdown(message).length <= MAX_CONTENT_CHARS;
}

/**
 * Code needs no backslashes, which a notification might show. Only embeds and containers have a colour, and their text
 * is not the message's content, so a grave headline gets a red mark.
 */
function renderHeadline({ text, grave }: NonNullable<Message["headline"]>): string {
  // Discord looks for the end of bold text before it looks for code inside it.
  const inert = /[`*\\]/.test(text) ? escaped(text) : `\`${text}\``;
  return `${grave ? "🔴 " : ""}**${inert}**`;
}

function renderBlock(block: Block): string {
  switch (block.type) {
    case "heading":
      return `### ${escaped(block.text)}`;
    case "text":
      // Angle brackets make a link with no preview.
      return block.url ? `${escaped(block.text.slice(0, -block.url.length))}<${block.url}>` : escaped(block.text);
    case "field":
      return `**${escaped(block.label)}:**${fieldValue(block.text, block.at)}`;
    case "code":
      return verbatim(block.text, block.language);
  }
}

function fieldValue(text: string, at: number | undefined): string {
  if (at !== undefined) {
    const seconds = Math.floor(at / 1000);
    return ` <t:${seconds}:t> (<t:${seconds}:R>)`;
  }
  if (text.includes("`")) return `\n${verbatim(text)}`;
  return text && ` \`${text}\``;
}

/**
 * Nothing can be escaped inside a fence, a longer fence does not nest, and the usual zero-width space would
 * alter the command. So text that contains a fence goes outside one, where a backslash does escape.
 */
function verbatim(text: string, language = ""): string {
  return text.includes(FENCE) ? quoted(text) : fenced(text, language);
}

/** Discord drops empty lines at either end of a fence, unless they hold a space. */
function fenced(text: string, language: string): string {
  return `${FENCE}${language}\n${text.replace(/^(?=\n|$)|(?<=\n)$/g, " ")}\n${FENCE}`;
}

/** The quote bar sets these lines apart from the card's own text. The last line stops Discord trimming their end. */
function quoted(text: string): string {
  return `> ${escaped(text).replaceAll("\n", "\n> ")}\n-# Quoted, because it holds a code fence`;
}

/** All ASCII punctuation, so that markup which Discord adds later is covered too. */
function escaped(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
