import type { Block } from "../../channel/index.ts";

export const text = (words: string): Block => ({ type: "text", text: words });
export const field = (label: string, value: string): Block => ({ type: "field", label, text: value });
