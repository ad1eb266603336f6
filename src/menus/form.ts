import type { z } from "zod";
import type { Answer, Dialogs, Menu } from "../plugins/api/dialogs.ts";
import type { JsonObject } from "../plugins/api/messages.ts";
import { whyRefused } from "../plugins/setting-values.ts";
import { type Field, fieldsMenu, objectFields } from "./fields.ts";

/** `ui.form`: the field editor, with a key that submits once every field is valid. */
export async function runForm<Schema extends z.ZodObject>(
  dialogs: Pick<Dialogs, "menu">,
  title: string,
  schema: Schema,
  initial: JsonObject = {},
): Promise<Answer<z.output<Schema>>> {
  let [values, submitted] = [initial, false];
  const write = (next: JsonObject) => {
    values = next;
  };
  const editor = fieldsMenu(
    title,
    objectFields(schema, () => values, write),
  );
  const submit: NonNullable<Menu<Field>["actions"]>[number] = {
    key: "s",
    label: "submit",
    run(_field, menu) {
      const refusal = whyRefused(schema, values);
      submitted = !refusal;
      if (refusal) menu.say(refusal);
      else menu.close();
    },
  };
  const answer = await dialogs.menu({ ...editor, actions: [...(editor.actions ?? []), submit] });
  if (submitted) return { status: "answered", value: schema.parse(values) };
  return answer.status === "answered" ? { status: "cancelled" } : answer;
}
