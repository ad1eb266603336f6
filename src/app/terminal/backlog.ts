import { inSlices } from "../../kit/slices.ts";

type Drawing = () => void;

/** Draws a resumed conversation in slices, between which keys are heard. What happens meanwhile is drawn below it. */
export class Backlog {
  /** Settles when nothing waits to be drawn. */
  drawn: Promise<void> = Promise.resolve();
  private waiting: Drawing[] | undefined;

  add(draw: Drawing): void {
    if (this.waiting) this.waiting.push(draw);
    else draw();
  }

  addMany(drawings: readonly Drawing[]): void {
    if (this.waiting) for (const draw of drawings) this.waiting.push(draw);
    else this.drawn = this.work([...drawings]);
  }

  private async work(waiting: Drawing[]): Promise<void> {
    this.waiting = waiting;
    try {
      while (waiting.length > 0) await inSlices(waiting.splice(0), (draw) => draw());
    } finally {
      this.waiting = undefined;
    }
  }
}
