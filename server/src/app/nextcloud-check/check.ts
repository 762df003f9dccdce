/** A statement about the Nextcloud, and a function that throws if the statement is false. */
export type Check = [statement: string, run: () => Promise<unknown>];

export function expectThat(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}
