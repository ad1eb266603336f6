// The layout is that of gitformat-index(5), version 4.
import { hash } from "node:crypto";
import { eachPaced } from "clai/unstable";
import type { Listed } from "./listing.ts";
import type { ObjectId } from "./packs.ts";

export interface IndexEntry {
  /** The path's bytes, one to a character, so that strings sort as git does. */
  readonly name: string;
  readonly file: Listed;
  readonly id: ObjectId;
}

/** What an entry takes at most, apart from its name. */
const ENTRY_BYTES = 68;

export function gitModeOf({ mode }: Listed): number {
  return mode & 0o100 ? 0o100755 : 0o100644;
}

/** An index of sorted entries. `trees` is its cache of trees. */
export async function indexOf(entries: readonly IndexEntry[], trees: string): Promise<Buffer> {
  const index = Buffer.alloc(entries.reduce((sum, { name }) => sum + ENTRY_BYTES + name.length, 40 + trees.length));
  const view = new DataView(index.buffer, index.byteOffset, index.length);
  let at = 0;
  const text = (bytes: string) => {
    at += index.write(bytes, at, "latin1");
  };
  const word = (value: number) => {
    view.setUint32(at, value);
    at += 4;
  };

  text("DIRC");
  word(4);
  word(entries.length);
  let previous = "";
  await eachPaced(entries, ({ name, file, id }) => {
    word(file.changedSeconds);
    word(file.changedNanoseconds);
    word(file.writtenSeconds);
    word(file.writtenNanoseconds);
    word(file.device);
    word(file.inode);
    word(gitModeOf(file));
    word(file.user);
    word(file.group);
    word(file.size);
    text(id);
    at = index.writeUInt16BE(Math.min(name.length, 0xfff), at);
    let shared = 0;
    while (shared < name.length && name[shared] === previous[shared]) shared++;
    text(`${varint(previous.length - shared)}${name.slice(shared)}\0`);
    previous = name;
  });
  text("TREE");
  word(trees.length);
  text(trees);
  text(hash("sha1", index.subarray(0, at), "binary"));
  return index.subarray(0, at);
}

/** What gitformat-pack(5) calls the offset encoding. */
function varint(value: number): string {
  let bytes = String.fromCharCode(value & 0x7f);
  for (let rest = value >>> 7; rest > 0; rest = (rest - 1) >>> 7)
    bytes = String.fromCharCode(0x80 | ((rest - 1) & 0x7f)) + bytes;
  return bytes;
}
