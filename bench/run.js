// `npm run bench [-- SUITE…]`. docs/performance.md has the method.
import { availableParallelism, cpus } from "node:os";

const SUITES = [
  "peers",
  "scale",
  "sessions",
  "reload",
  "checkpoints",
  "sandbox",
  "undo-growth",
  "completion",
  "skills",
  "code-search",
  "growth",
  "bill",
  "patches",
];

const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(value < 10 ? 2 : 3)));

function line({ name, value, unit, limit, floors = {}, others = {} }) {
  const peers = Object.entries(others).map(([peer, theirs]) => `${peer} ${figure(theirs)}`);
  const best = Math.min(...Object.values(others));
  const ratio = peers.length > 0 && best > 0 ? [`${figure(value / best)}× the best`] : [];
  const verdict = limit === undefined ? [] : [`${value <= limit ? "within" : "OVER"} ${figure(limit)}`];
  for (const [floor, least] of Object.entries(floors)) verdict.push(`floor of ${floor} ${figure(least)}`);
  return `${name.padEnd(52)}${`${figure(value)} ${unit}`.padStart(11)}   ${[...peers, ...ratio, ...verdict].join(", ")}`.trimEnd();
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : SUITES;
const unknown = wanted.find((suite) => !SUITES.includes(suite));
if (unknown) throw new Error(`There is no suite ${unknown}. There are: ${SUITES.join(", ")}.`);
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const suite of wanted) {
  const rows = await (await import(`./${suite}.js`)).run();
  console.log(`\n${suite}\n${rows.map(line).join("\n")}`);
}
