import {
  type AgentIO,
  agentOfType,
  type Clock,
  Tracker,
  type TrackerEvent,
  type TrackerOptions,
} from "clai/screentracker";

/** A tracker with no process and no real time. The program echoes what is pasted, and acts on enter if told how. */
export function scene(options: Partial<TrackerOptions> = {}) {
  let now = 0;
  const timers = new Set<{ at: number; run(): void }>();
  const clock: Clock = {
    now: () => now,
    after(ms, run) {
      const timer = { at: now + ms, run };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
  };
  const pass = async (ms: number) => {
    const end = now + ms;
    for (;;) {
      await new Promise(setImmediate);
      const [next] = [...timers].filter(({ at }) => at <= end).sort((one, other) => one.at - other.at);
      if (!next) break;
      timers.delete(next);
      now = next.at;
      next.run();
    }
    now = end;
  };

  const program = {
    screen: "",
    written: [] as string[],
    onEnter: undefined as ((screen: string) => string) | undefined,
  };
  let notify = () => {};
  const draw = (screen: string) => {
    program.screen = screen;
    notify();
  };
  const io: AgentIO = {
    readScreen: () => program.screen,
    write(data) {
      program.written.push(data);
      if (data === "\r") draw(program.onEnter?.(program.screen) ?? program.screen);
      else draw(program.screen + data.replace(/x\x08|\x1b\[20[01]~/g, ""));
    },
    onOutput(listener) {
      notify = listener;
      return () => {};
    },
  };
  const tracker = new Tracker({ agent: agentOfType("aider"), io, clock, ...options });
  const events: TrackerEvent[] = [];
  tracker.subscribe((event) => events.push(event));
  const show = (screen: string, ms: number) => {
    draw(screen);
    return pass(ms);
  };
  const texts = () => tracker.messages.map(({ message }) => message);
  return { tracker, program, events, timers, pass, show, texts };
}
