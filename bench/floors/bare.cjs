// The floor under every figure: the least that a Node program must do to take part in the race. It echoes keys, sends
// the history, prints text as it comes, and runs commands. It checks, draws and stores nothing.
const [url, prompt] = process.argv.slice(2);
const messages = [];

function post() {
  return new Promise((resolve) => {
    const options = { method: "POST", headers: { "content-type": "application/json" } };
    const body = JSON.stringify({ model: "mock", stream: true, messages });
    require("node:http").request(`${url}/chat/completions`, options, resolve).end(body);
  });
}

/** Prints the reply's text, and gives the arguments of its call, if it has one. */
async function reply() {
  let [rest, input] = ["", ""];
  for await (const chunk of (await post()).setEncoding("utf8")) {
    const events = (rest + chunk).split("\n\n");
    rest = events.pop();
    const deltas = events.flatMap((event) =>
      event.startsWith("data: {") ? (JSON.parse(event.slice("data: ".length)).choices[0]?.delta ?? []) : [],
    );
    process.stdout.write(deltas.map((delta) => delta.content ?? "").join(""));
    input += deltas.map((delta) => delta.tool_calls?.[0].function.arguments ?? "").join("");
  }
  return input;
}

async function turn(content) {
  messages.push({ role: "user", content });
  const input = await reply();
  if (!input) return;
  const child = require("node:child_process").spawn("bash", ["-c", JSON.parse(input).command]);
  await turn((await child.stdout.toArray()).join(""));
}

if (prompt) turn(prompt);
else {
  process.stdin.setRawMode(true).setEncoding("utf8");
  process.stdin.on("data", (keys) => (keys.includes("\r") ? turn(keys) : process.stdout.write(keys)));
  process.stdout.write("\x1b[?2004h");
}
