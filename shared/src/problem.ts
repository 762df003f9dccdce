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

/** RFC 9457. */
export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
  detail: z.string(),
  errors: z.array(fieldProblemSchema).optional(),
});

export type FieldProblem = z.infer<typeof fieldProblemSchema>;

/** A request that was refused. The server throws it to answer; the client throws it on reading that answer. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors?: FieldProblem[],
  ) {
    super(detail);
  }
}

/** For a fault in one field that its schema cannot see. */
export function invalidField(field: string, detail: string): Problem {
  return new Problem('invalid_input', `${field}: ${detail}`, [{ field, detail }]);
}

export const MAX_FIELD_PROBLEMS = 100;
/** A field's name and a message may quote the input, which can be of any length. */
const MAX_QUOTED_LENGTH = 500;

function shortened(text: string): string {
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text;
}

/** `within` is the path of what was parsed, if that is a part of the input. */
export function fieldProblems(error: z.ZodError, within: PropertyKey[] = []): FieldProblem[] {
  return error.issues
    .slice(0, MAX_FIELD_PROBLEMS)
    .map(({ path, message }) => ({ field: shortened([...within, ...path].join('.')), detail: shortened(message) }));
}

export function invalidFields(errors: FieldProblem[]): Problem {
  const sentences = errors.slice(0, 3).map(({ field, detail }) => (field ? `${field}: ${detail}` : detail));
  return new Problem('invalid_input', sentences.join(' '), errors.slice(0, MAX_FIELD_PROBLEMS));
}

/** Parses input, or throws the problem that names each wrong field. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw invalidFields(fieldProblems(result.error));
}
