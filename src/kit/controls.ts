const SEQUENCE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const STYLE = /^\x1b\[[\d;:]*m$/;
const ANY_CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
const CONTROL_BUT_STYLE = /[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]|\x1b(?!\[[\d;:]*m)/;
const INVISIBLE =
  /[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/g;

/** Text without escape sequences or control characters, but for tabs and line feeds. */
export function plainText(text: string): string {
  return ANY_CONTROL.test(text) ? settleReturns(text).replace(SEQUENCE, "") : text;
}

/** As `plainText`, but colours and styles stay. */
export function styledText(text: string): string {
  if (!CONTROL_BUT_STYLE.test(text)) return text;
  return settleReturns(text).replace(SEQUENCE, (sequence) => (STYLE.test(sequence) ? sequence : ""));
}

/** Makes control and invisible characters visible, for text that someone must read before approving it. */
export function revealControls(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

/** A progress bar redraws its line after a carriage return: only the last drawing counts. */
function settleReturns(text: string): string {
  if (!text.includes("\r")) return text;
  const lastDrawing = (line: string) => line.split("\r").findLast((part) => part !== "") ?? "";
  return text.split("\n").map(lastDrawing).join("\n");
}

/** Replaces the tabs of one line with spaces, to stops every four characters. */
export function expandTabs(line: string): string {
  if (!line.includes("\t")) return line;
  return line
    .split("\t")
    .map((part, index, parts) =>
      index === parts.length - 1 ? part : part + " ".repeat(4 - (plainText(part).length % 4)),
    )
    .join("");
}
