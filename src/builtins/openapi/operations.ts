import type { Json, JsonObject } from "clai";
import { type Documents, list, record, text } from "./documents.ts";

const METHODS = ["get", "head", "post", "put", "patch", "delete", "options"];

export interface Parameter {
  readonly name: string;
  readonly in: string;
  readonly required: boolean;
  readonly schema: JsonObject;
  /** Sent when the model gives nothing. */
  readonly fallback?: string;
  /** Joins the items of a list. Without one, the parameter is repeated. */
  readonly separator?: string;
  readonly keepsSlashes?: boolean;
  /** An object goes as `name[key]=value`. */
  readonly deep?: boolean;
}

export interface Body {
  readonly mediaType: string;
  readonly required: boolean;
  readonly schema: Json | undefined;
  /** The fields of a form that go as files. */
  readonly files?: readonly string[];
}

/** One operation, whichever format described it. */
export interface Operation {
  readonly id: string;
  readonly description: string;
  readonly method: string;
  /** May be relative to the description's own URL. */
  readonly server: string;
  readonly path: string;
  readonly parameters: readonly Parameter[];
  readonly body?: Body;
  /** How the description says that a key is sent. */
  readonly security?: JsonObject;
}

/** The operations of an OpenAPI 3 or Swagger 2 document. */
export function openApiOperations(root: JsonObject, documents: Documents): Operation[] {
  const schemes = record(record(root.components).securitySchemes ?? root.securityDefinitions);
  return Object.entries({ ...record(root.paths), ...record(root["x-ms-paths"]) }).flatMap(([path, reference]) => {
    const item = documents.resolve(reference);
    return METHODS.filter((method) => item[method]).map((method): Operation => {
      const own = record(item[method]);
      const declared = [...list(item.parameters), ...list(own.parameters)].map((parameter) =>
        // Azure keeps this one in a shared file, which a lone copy of a description lacks.
        /\/ApiVersion\w*$/i.test(text(record(parameter).$ref))
          ? { name: "api-version", in: "query", ...documents.resolve(parameter) }
          : documents.resolve(parameter),
      );
      const parameters = [...new Map(declared.map((one) => [`${one.in} ${one.name}`, one])).values()];
      const [scheme] = list(own.security ?? root.security).flatMap((choice) => Object.keys(record(choice)));
      return {
        id: text(own.operationId) || `${method} ${path}`,
        description: [...new Set([text(own.summary), text(own.description)])].join(" "),
        method: method.toUpperCase(),
        server: root.swagger
          ? swaggerServer(root, documents.url)
          : serverOf(own.servers ?? item.servers ?? root.servers),
        path,
        parameters: parameters
          .filter((one) => ["path", "query", "header", "cookie"].includes(text(one.in)))
          .map((one) => toParameter(one, root)),
        body: root.swagger
          ? swaggerBody(parameters, list(own.consumes ?? root.consumes).map(text))
          : requestBody(documents.resolve(own.requestBody), documents),
        security: documents.resolve(scheme ? schemes[scheme] : Object.values(schemes)[0]),
      };
    });
  });
}

function toParameter(parameter: JsonObject, root: JsonObject): Parameter {
  const { name, style, explode, collectionFormat, description } = parameter;
  const fallback = name === "api-version" ? text(record(root.info).version) || undefined : undefined;
  const repeated = root.swagger ? collectionFormat === "multi" : (explode ?? (style ?? "form") === "form");
  const separators: JsonObject = { ssv: " ", spaceDelimited: " ", pipes: "|", pipeDelimited: "|", tsv: "\t" };
  return {
    name: text(name),
    in: text(parameter.in),
    required: !fallback && (parameter.required === true || parameter.in === "path"),
    schema: { ...record(root.swagger ? parameter : parameter.schema), ...(description && { description }) },
    fallback,
    separator: repeated ? undefined : text(separators[text(collectionFormat ?? style)]) || ",",
    keepsSlashes: parameter["x-ms-skip-url-encoding"] === true,
    deep: style === "deepObject",
  };
}

function serverOf(servers: Json | undefined): string {
  const { url, variables } = record(list(servers)[0]);
  const fill = (whole: string, name: string) => String(record(record(variables)[name]).default ?? whole);
  return text(url).replace(/\{(.+?)\}/g, fill) || "/";
}

function swaggerServer(root: JsonObject, source: URL): string {
  const host = text(record(root["x-ms-parameterized-host"]).hostTemplate ?? root.host);
  const schemes = list(root.schemes ?? [source.protocol.slice(0, -1)]);
  const scheme = schemes.includes("http") && !schemes.includes("https") ? "http" : "https";
  return `${host && `${scheme}://${host}`}${text(root.basePath) || "/"}`;
}

function requestBody({ content, required }: JsonObject, documents: Documents): Body | undefined {
  const types = Object.keys(record(content));
  const mediaType = types.find((type) => type.includes("json")) ?? types[0];
  if (!mediaType) return undefined;
  const { schema } = record(record(content)[mediaType]);
  const fields = Object.entries(record(documents.resolve(schema).properties));
  const files = fields.filter(([, field]) => record(field).format === "binary").map(([name]) => name);
  return { mediaType, required: required === true, schema, files };
}

function swaggerBody(parameters: readonly JsonObject[], types: readonly string[]): Body | undefined {
  const body = parameters.find((one) => one.in === "body");
  if (body) {
    const mediaType = types.find((type) => type.includes("json")) ?? types[0] ?? "application/json";
    return { mediaType, required: body.required === true, schema: body.schema };
  }
  const fields = parameters.filter((one) => one.in === "formData");
  if (fields.length === 0) return undefined;
  const required = fields.filter((one) => one.required).map((one) => text(one.name));
  return {
    mediaType: types.find((type) => type.includes("form")) ?? "application/x-www-form-urlencoded",
    required: required.length > 0,
    files: fields.filter((one) => one.type === "file").map((one) => text(one.name)),
    schema: { type: "object", required, properties: Object.fromEntries(fields.map((one) => [one.name, one])) },
  };
}
