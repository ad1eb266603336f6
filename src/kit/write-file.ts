import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "./errors.ts";
import { realPath } from "./paths.ts";

/**
 * Writes a file so that a crash or a full disk leaves the old content. Links, mode and owner stay as they were.
 * `mode` is for a new file.
 */
export function writeFileSafely(path: string, data: string | Uint8Array, mode = 0o666): void {
  const target = realPath(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (old) fs.accessSync(target, fs.constants.W_OK);
  else fs.mkdirSync(dirname(target), { recursive: true });
  // A rename would part a file from its other hard links.
  if (old && old.nlink > 1) return overwrite(target, data);
  const temporary = join(dirname(target), `.${basename(target).slice(0, 60)}.${process.pid}.tmp`);
  try {
    fs.writeFileSync(temporary, data, { mode: old?.mode ?? mode, flag: "wx" });
    if (old) {
      fs.chownSync(temporary, old.uid, old.gid);
      fs.chmodSync(temporary, old.mode);
    }
    fs.renameSync(temporary, target);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    // The file is writable, but its folder is not, it has another owner, or it is a mount point.
    if (!old || !["EACCES", "EPERM", "EBUSY"].includes(codeOf(error) ?? "")) throw error;
    overwrite(target, data);
  }
}

function overwrite(path: string, data: string | Uint8Array): void {
  const put = (content: string | Uint8Array) => {
    fs.writeFileSync(path, content, { flag: "r+" });
    fs.truncateSync(path, Buffer.byteLength(content));
  };
  const before = fs.readFileSync(path);
  try {
    put(data);
  } catch (error) {
    put(before);
    throw error;
  }
}
