import { join } from "node:path";
import type { TopicData, topics } from "clai";

export interface RunningCall {
  readonly id: string;
  /** The sub-agent that made it. */
  readonly parentId?: string;
  readonly name: string;
  readonly summary: string;
  /** When it began, in milliseconds since the epoch. */
  readonly since: number;
}

/** What `now.json` holds. */
export interface Snapshot {
  readonly plan: TopicData<typeof topics.plan>;
  readonly calls: readonly RunningCall[];
  readonly subagents: TopicData<typeof topics.subagents>;
  readonly jobs: TopicData<typeof topics.jobs>;
  readonly files: TopicData<typeof topics.changedFiles>["session"];
}

export const snapshotFile = (folder: string) => join(folder, "now.json");

/**
 * The viewer stays connected to this socket, so that each side learns of the other's end without polling.
 * clai sends a byte when the file has changed. The viewer sends one when the user closes it.
 */
export const socketFile = (folder: string) => join(folder, "socket");
