import type { Passage } from "clai";

/** One line of JSON to the worker. Only a `search` is answered. */
export type Request =
  | { readonly kind: "search"; readonly id: number; readonly query: string }
  | { readonly kind: "catch_up"; readonly changed: boolean };

/** One line of JSON from it. */
export type Report =
  | { readonly kind: "progress"; readonly done: number; readonly total: number }
  | { readonly kind: "found"; readonly id: number; readonly passages: Passage[] }
  | { readonly kind: "failed"; readonly id: number; readonly message: string };
