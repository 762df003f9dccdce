/** One download's share of a limited resource: disk space, a quota, or bandwidth. */
export interface Allowance {
  /**
   * Declares the bytes that are already on disk, and the remaining bytes if their number is known. Throws if they do
   * not fit.
   */
  expect(presentBytes: number, remainingBytes: number | null): Promise<void>;
  /** Call before each write. It may wait or throw. Resolves to the number of bytes that may be written now. */
  spend(bytes: number, signal: AbortSignal): Promise<number>;
  release(): void;
}

export const UNLIMITED: Allowance = { expect: async () => {}, spend: async (bytes) => bytes, release: () => {} };

/** Combines several allowances. Each allowance is asked for the bytes that the previous one granted. */
export function combineAllowances(...allowances: Allowance[]): Allowance {
  return {
    async expect(presentBytes, remainingBytes) {
      for (const allowance of allowances) await allowance.expect(presentBytes, remainingBytes);
    },
    async spend(bytes, signal) {
      let granted = bytes;
      for (const allowance of allowances) granted = await allowance.spend(granted, signal);
      return granted;
    },
    release() {
      for (const allowance of allowances) allowance.release();
    },
  };
}
