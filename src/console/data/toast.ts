import { cell } from "./cell.ts";

export interface Toast {
  /** Good news goes away by itself. A warning stays until it is dismissed. */
  tone: "good" | "warn";
  text: string;
}

export const toasts = cell<(Toast & { id: number })[]>([]);
let lastId = 0;
const GOOD_NEWS_MS = 5000;

export function dismiss(id: number): void {
  toasts.set(toasts.get().filter((each) => each.id !== id));
}

export function toast(news: Toast): void {
  const id = ++lastId;
  toasts.set([
    ...toasts
      .get()
      .filter(({ tone, text }) => tone === "warn" && text !== news.text)
      .slice(-2),
    { ...news, id },
  ]);
  if (news.tone === "good") setTimeout(() => dismiss(id), GOOD_NEWS_MS);
}
