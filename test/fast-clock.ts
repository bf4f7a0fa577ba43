// Loaded with --import into a CLI process whose long waits a test should not sit out. `setTimeout` and
// `performance.now` run this many times as fast. Network time-outs, which use `AbortSignal.timeout`, do not.
const RATE = 10;

const { setTimeout: realTimeout } = globalThis;
const realNow = performance.now.bind(performance);
globalThis.setTimeout = (callback, ms, ...rest) => realTimeout(callback, ms / RATE, ...rest);
performance.now = () => realNow() * RATE;
