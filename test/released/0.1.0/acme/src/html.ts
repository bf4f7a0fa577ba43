import type { Block, Message } from "countersign/channel";

const escaped = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function line(block: Block): string {
  switch (block.type) {
    case "heading":
      return `<b>${escaped(block.text)}</b>`;
    case "text":
      return escaped(block.text);
    case "field":
      return `${escaped(block.label)}: <code>${escaped(block.text)}</code>`;
    case "code":
      return `<pre>${escaped(block.text)}</pre>`;
  }
}

export const toHtml = ({ blocks }: Message): string => blocks.map(line).join("\n");
