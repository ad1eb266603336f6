/** Milliseconds, for measuring spans. `performance.now()` would load nine of Node's modules before the first paint. */
export function now(): number {
  return process.uptime() * 1000;
}
