// Loaded into a server that runs with --expose-gc. On SIGUSR2 it prints the bytes that the server still holds.
process.on("SIGUSR2", () => {
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  console.log(heapUsed + external);
});
