import { cell } from "./cell.ts";

const now = cell(Date.now());
let skewMs = 0;
const tick = (): void => now.set(Date.now() + skewMs);
setInterval(tick, 1000);

/** Deadlines go by the server's clock, and this device's may be wrong. */
export function setClock(serverNow: number): void {
  skewMs = serverNow - Date.now();
  tick();
}

export const useNow = now.use;
