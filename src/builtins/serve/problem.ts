import { STATUS_CODES } from "node:http";

interface Detail {
  readonly message: string;
  readonly location?: string;
}

/** A refused request. A route throws it, and the client gets it as `application/problem+json`. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly errors: readonly Detail[] = [{ message: detail }],
  ) {
    super(detail);
  }

  response(): Response {
    const { status, message: detail, errors } = this;
    const headers = {
      "Content-Type": "application/problem+json",
      ...(status === 401 && { "WWW-Authenticate": "Bearer" }),
    };
    return new Response(JSON.stringify({ title: STATUS_CODES[status], status, detail, errors }), { status, headers });
  }
}
