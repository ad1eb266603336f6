// clai beside its peers. CLAI_BENCH_PEERS names which ("" for none), and CLAI_BENCH_ROUNDS how often each is measured.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { FLOORS, SUBJECTS, Subject } from "./subjects.js";
import { launch, markdown, median, steps, stream } from "./workloads.js";

const ROUNDS = Number(process.env.CLAI_BENCH_ROUNDS ?? 3);
/** Launches are short and noisy, so each round has several. */
const LAUNCHES = 3;

/** Each row's name, unit and target as a share of the best peer. */
const ROWS = {
  firstKey: ["launch until a typed key is drawn", "ms"],
  firstRequest: ["launch until the first request", "ms"],
  oneShot: ["one-shot run, launch to exit", "ms", 0.9],
  step: ["one tool step", "ms", 0.6],
  cpu: ["CPU for a paced 20 KB reply", "ms", 0.3],
  lag: ["its last delta, until it is drawn", "ms"],
  time: ["a 200 KB reply, until its end is drawn", "ms", 0.2],
  echo: ["key echo after that reply", "ms"],
  idleMemory: ["memory when idle", "MB"],
  memory: ["memory after that reply", "MB", 0.5],
  requestSize: ["the first request", "KB"],
};

async function bareNode(env) {
  const started = performance.now();
  await once(spawn(process.execPath, ["-e", "0"], { env, stdio: "ignore" }), "exit");
  return performance.now() - started;
}

export async function run() {
  const peers = process.env.CLAI_BENCH_PEERS?.split(",").filter(Boolean) ?? Object.keys(SUBJECTS).slice(1);
  const subjects = await Promise.all(["clai", ...peers].map(Subject.create));
  const samples = subjects.map(() => []);
  const baseline = [];
  // A daemon's CPU and memory cannot be counted, so a peer that has one races only at launching.
  const inTurn = async (measure) => {
    for (const [index, subject] of subjects.entries())
      if (!subject.daemon || measure === launch) samples[index].push(await measure(subject));
  };
  try {
    // Unmeasured, for the caches that a user would have from yesterday.
    for (const subject of subjects) await subject.oneShot().then(() => launch(subject));
    for (let round = 0; round < ROUNDS; round++) {
      for (let again = 0; again < LAUNCHES; again++) {
        baseline.push(await bareNode(subjects[0].env));
        await inTurn(launch);
        baseline.push(await bareNode(subjects[0].env));
        await inTurn(async (subject) => ({ oneShot: await subject.oneShot() }));
      }
      await inTurn(async (subject) => ({ step: median((await steps(subject, 60)).times) }));
      await inTurn(async (subject) => {
        const { cpu, lag } = await stream(subject, markdown(20_000), { chunk: 20, pauseMs: 5 });
        return { cpu, lag };
      });
      await inTurn(async (subject) => {
        const { time, echo, idleMemory, memory } = await stream(subject, markdown(200_000), { chunk: 20 });
        return { time, echo, idleMemory, memory };
      });
    }
  } finally {
    await Promise.all(subjects.map((subject) => subject.close()));
  }

  const node = median(baseline);
  const of = (index, field) => median(samples[index].flatMap((sample) => sample[field] ?? []));
  const compared = Object.entries(ROWS).map(([field, [name, unit, share]]) => {
    const measured = peers.map((peer, index) => [peer, of(index + 1, field)]);
    const present = measured.filter(([, value]) => !Number.isNaN(value));
    const floors = Object.fromEntries(present.filter(([peer]) => peer in FLOORS));
    const others = Object.fromEntries(present.filter(([peer]) => !(peer in FLOORS)));
    const theirs = Object.values(others);
    const limit = share && theirs.length > 0 ? share * Math.min(...theirs) : undefined;
    return { name, unit, value: of(0, field), others, floors, limit };
  });
  return [
    { name: "node -e 0", value: node, unit: "ms" },
    { name: "first key, in node -e 0", value: of(0, "firstKey") / node, unit: "×", limit: 1.5 },
    { name: "one-shot run, in node -e 0", value: of(0, "oneShot") / node, unit: "×" },
    ...compared,
  ];
}
