import { clip, messageOf, plainText, z } from "clai";

const OUTPUT_CHARACTERS = 2000;

const lines = z.union([z.string(), z.array(z.string()).transform((parts) => parts.join(""))]);
const output = z.object({
  text: lines.optional(),
  data: z.looseObject({ "text/plain": lines.optional() }).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
});
const notebook = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: lines, outputs: z.array(output).default([]) })),
});

/** A document's text, and how many cells or pages it has. */
interface Extract {
  readonly text: string;
  readonly count: number;
}

/** A notebook's cells and their text output, without embedded pictures. Undefined if it is no notebook. */
export function notebookText(json: string): Extract | undefined {
  let cells: z.output<typeof notebook>["cells"];
  try {
    ({ cells } = notebook.parse(JSON.parse(json)));
  } catch {
    return undefined;
  }
  const written = cells.flatMap(({ cell_type, source, outputs }, index) => [
    `[cell ${index + 1}: ${cell_type}]\n${source.trimEnd()}`,
    ...outputs.map(({ text, data = {}, ename, evalue }) => {
      const shown = ename ? `${ename}: ${evalue}` : (text ?? data["text/plain"] ?? Object.keys(data).join(", "));
      return `[output]\n${clip(plainText(shown).trimEnd(), OUTPUT_CHARACTERS)}`;
    }),
  ]);
  return { text: written.join("\n"), count: cells.length };
}

/** The text is empty for a scan. */
export async function pdfText(bytes: Buffer): Promise<Extract> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  try {
    const document = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    const { text: pages } = await extractText(document).finally(() => document.destroy());
    const written = pages.flatMap((page, index) => (page.trim() ? `[page ${index + 1}]\n${page.trim()}` : []));
    return { text: written.join("\n"), count: pages.length };
  } catch (error) {
    throw new Error(`The PDF cannot be read: ${messageOf(error)}`);
  }
}
