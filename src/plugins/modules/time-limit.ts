import { type Context, createContext, Script } from "node:vm";
import { withDeadline } from "../../kit/abort.ts";
import { codeOf } from "../../kit/errors.ts";

/** Runs a stranger's code, and gives up on it if it hangs, in an endless loop or on a promise. */
export class TimeLimit {
  private runner: { context: Context; script: Script } | undefined;

  constructor(private readonly limitMs: () => number) {}

  async run<Result>(what: string, work: () => Result | Promise<Result>): Promise<Result> {
    const timeout = this.limitMs();
    const message = `${what} did not finish within ${timeout / 1000} s.`;
    this.runner ??= { context: createContext(), script: new Script("work()") };
    const { context, script } = this.runner;
    context.work = work;
    try {
      return await withDeadline(script.runInContext(context, { timeout, displayErrors: false }), timeout, message);
    } catch (error) {
      throw codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Error(message) : error;
    } finally {
      context.work = undefined;
    }
  }
}
