import type { JsonObject } from "clai";
import { record, text } from "./documents.ts";
import type { Operation } from "./operations.ts";

/** The operations of a Google Discovery document, whose resources nest. */
export function discoveryOperations(root: JsonObject, resource = root): Operation[] {
  const own = Object.entries(record(resource.methods)).map(([key, value]): Operation => {
    const method = record(value);
    const path = text(method.path);
    // Of the parameters that every method takes, this is the one that helps a model: it trims the response.
    const { fields } = record(root.parameters);
    const parameters = Object.entries({ ...(fields && { fields }), ...record(method.parameters) });
    return {
      id: text(method.id).replace(`${text(root.name)}.`, "") || key,
      description: text(method.description),
      method: text(method.httpMethod) || "GET",
      server: root.rootUrl ? text(root.rootUrl) + text(root.servicePath) : text(root.baseUrl),
      path: `/${path.replace(/^\//, "").replaceAll("{+", "{")}`,
      parameters: parameters.map(([name, given]) => {
        const parameter = record(given);
        const { location, required, repeated, description } = parameter;
        return {
          name,
          in: text(location),
          required: required === true,
          schema: repeated ? { type: "array", description, items: { ...parameter, description: "" } } : parameter,
          keepsSlashes: path.includes(`{+${name}}`),
        };
      }),
      body: method.request ? { mediaType: "application/json", required: false, schema: method.request } : undefined,
    };
  });
  return [
    ...own,
    ...Object.values(record(resource.resources)).flatMap((one) => discoveryOperations(root, record(one))),
  ];
}
