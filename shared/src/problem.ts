import { z } from 'zod';

export const PROBLEM_STATUS = {
  invalid_input: 400,
  unauthorized: 401,
  wrong_password: 401,
  forbidden: 403,
  cross_origin: 403,
  not_found: 404,
  wrong_state: 409,
  name_taken: 409,
  too_large: 413,
  range_not_satisfiable: 416,
  too_many_immediate: 429,
  too_many_logins: 429,
  too_many_sockets: 429,
  internal: 500,
  transfer_failed: 422,
  remote_failed: 502,
  unavailable: 503,
  no_room: 507,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

const fieldProblemSchema = z.object({ field: z.string(), detail: z.string() });

/** The problem details format of RFC 9457. */
export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
  detail: z.string(),
  errors: z.array(fieldProblemSchema).optional(),
});

export type FieldProblem = z.infer<typeof fieldProblemSchema>;

/**
 * A rejected request. The server throws it to send an error response, and the client throws it when it receives that
 * response.
 */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors?: FieldProblem[],
  ) {
    super(detail);
  }
}

/** Creates the error for an invalid field that schema validation cannot detect. */
export function invalidField(field: string, detail: string): Problem {
  return new Problem('invalid_input', `${field}: ${detail}`, [{ field, detail }]);
}

export const MAX_FIELD_PROBLEMS = 100;
/** Field names and messages may quote the input, which can be of any length, so they are truncated. */
const MAX_QUOTED_LENGTH = 500;

function truncate(text: string): string {
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
}

/** If only a part of the input was parsed, `within` is the path of that part. */
export function fieldProblems(error: z.ZodError, within: PropertyKey[] = []): FieldProblem[] {
  return error.issues
    .slice(0, MAX_FIELD_PROBLEMS)
    .map(({ path, message }) => ({ field: truncate([...within, ...path].join('.')), detail: truncate(message) }));
}

export function invalidFields(errors: FieldProblem[]): Problem {
  const sentences = errors.slice(0, 3).map(({ field, detail }) => (field ? `${field}: ${detail}` : detail));
  return new Problem('invalid_input', sentences.join(' '), errors.slice(0, MAX_FIELD_PROBLEMS));
}

/** Parses the input, or throws a `Problem` that lists each invalid field. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw invalidFields(fieldProblems(result.error));
}
