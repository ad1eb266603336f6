import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { type Finding, messageOf, type PluginHost, UsageError } from "clai";

export type Zeromq = typeof import("zeromq");

const PROBE = "import importlib.util as u, sys; sys.exit(u.find_spec('ipykernel') is None)";

export async function loadZeromq({ paths }: PluginHost): Promise<Zeromq> {
  try {
    return await import("zeromq");
  } catch (cause) {
    throw new UsageError(`Python mode needs the zeromq package. Run \`npm install zeromq\` in ${paths.install}.`, {
      cause,
    });
  }
}

/** The active virtual environment's Python if it has ipykernel, or else the first on PATH that has. */
export async function findPython(host: PluginHost): Promise<string> {
  const { VIRTUAL_ENV, CONDA_PREFIX, PATH = "" } = host.env;
  const environments = [VIRTUAL_ENV, CONDA_PREFIX].flatMap((folder) => (folder ? join(folder, "bin") : []));
  const programs = [...new Set([...environments, ...PATH.split(delimiter).filter(isAbsolute)])].flatMap(
    (folder) => [join(folder, "python3"), join(folder, "python")].find(existsSync) ?? [],
  );
  for (const program of programs) {
    // Away from the project, whose files `-c` would let Python import.
    const exit = await host.spawn(program, ["-c", PROBE], { cwd: "/" }).output().catch(host.log);
    if (exit?.code === 0) return program;
  }
  throw new UsageError(
    programs.length > 0
      ? `Python mode needs ipykernel. Install it: ${programs[0]} -m pip install ipykernel`
      : "Python mode needs Python 3 with ipykernel. Install Python, then: python3 -m pip install ipykernel",
  );
}

/** All else works without these, so a missing one is told but is no problem. */
export async function checkPython(host: PluginHost): Promise<Finding[]> {
  return [
    { subject: "Python", detail: await findPython(host).then((program) => `${program} has ipykernel`, messageOf) },
    { subject: "zeromq", detail: await loadZeromq(host).then(({ version }) => `libzmq ${version}`, messageOf) },
  ];
}
