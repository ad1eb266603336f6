import { z } from "clai";

const url = z.url({ protocol: /^https?$/ });

const SPEC = z.strictObject({
  spec: z.string().min(1),
  name: z.string().min(1).optional(),
  base_url: url.optional(),
});

const CREDENTIAL = z.strictObject({
  origin: url,
  env: z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable"),
  header: z.string().min(1).optional(),
  query: z.string().min(1).optional(),
});

export const SETTINGS = z.object({
  specs: z
    .array(z.union([z.string().min(1), SPEC]))
    .default([])
    .describe("Files or URLs of API descriptions, or {spec, name, base_url}"),
  credentials: z.array(CREDENTIAL).default([]).describe("{origin, env, header or query}: which variable goes where"),
  timeout_s: z.number().positive().max(86_400).default(60).describe("Seconds before a request is given up"),
});

export type Spec = z.infer<typeof SPEC>;
export type Credential = z.infer<typeof CREDENTIAL>;
