// How long checkpoints keep a turn waiting in a folder of 50,000 files: a turn's time with the plugin, less that without.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testShell } from "../dist/esm/testing.js";
import { Sandbox } from "../test/support/sandbox.js";

const [FOLDERS, FILES_EACH, ROUNDS] = [2500, 20, 9];

const TURNS = {
  command: (round) => ({
    name: "shell",
    input: { command: `echo ${round} | tee -a 0/0/0.js 1/1/1.js 2/2/2.js new-${round}.js` },
  }),
  write: (round) => ({ name: "write_file", input: { path: "notes.md", content: `${round}\n` } }),
  read: () => ({ name: "read_file", input: { path: "3/3/3.js" } }),
};

function fill(top) {
  for (let index = 0; index < FOLDERS; index++) {
    const folder = join(top, `${index % 50}`, `${Math.floor(index / 50)}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_EACH; file++)
      writeFileSync(join(folder, `${file}.js`), `export const value = "${index}/${file}";\n`.repeat(100));
  }
}

async function timeTurn(clai, call) {
  clai.replies.push({ calls: [call] }, "Done.");
  const started = performance.now();
  const { outcome } = await clai.send("go");
  if (outcome !== "completed" || clai.problems.length > 0) throw new Error(`The turn went wrong: ${clai.problems}`);
  return performance.now() - started;
}

async function medians(clai, label) {
  const found = {};
  for (const [kind, call] of Object.entries(TURNS)) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timeTurn(clai, call(`${label}${round}`)));
    found[kind] = times.sort((a, b) => a - b)[ROUNDS >> 1];
  }
  return found;
}

export async function run() {
  const box = new Sandbox();
  const shells = [];
  try {
    fill(box.cwd);
    for (const builtIns of [["coder"], ["coder", "checkpoints"]])
      shells.push(await testShell({ home: box.home, builtIns }));
    const [plain, recording] = shells;
    const without = await medians(plain, "a");
    const cold = await timeTurn(recording, TURNS.command("cold"));
    const warm = await medians(recording, "b");
    if (!recording.printed.some((text) => text.includes("4 files changed"))) throw new Error("No change was recorded.");
    const row = (name, kind, limit) => ({ name, value: Math.max(0, warm[kind] - without[kind]), unit: "ms", limit });
    return [
      row("checkpoints, 50,000 files: wait in a turn that runs a command", "command", 300),
      row("checkpoints, 50,000 files: wait in a turn that uses a file tool", "write", 30),
      row("checkpoints, 50,000 files: wait in a turn that only reads", "read", 5),
      { name: "checkpoints, 50,000 files: the first snapshot", value: cold / 1000, unit: "s", limit: 30 },
    ];
  } finally {
    for (const shell of shells) await shell.close();
    await box.close();
  }
}
