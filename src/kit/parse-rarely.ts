/** For `parse` and `safeParse`. zod would compile a parser, which pays only for a schema that is used many times. */
export const RARELY = { jitless: true } as const;
