/** The leases that viewers hold on immediate transfers. */
export interface Leases {
  readonly available: boolean;
  /** Resolves to whether the heartbeat was taken. */
  renew(transferIds: string[]): Promise<boolean>;
  /** For each: zero or less once it has run out, and null if nothing is known, because Redis is away or has forgotten. */
  millisecondsLeft(transferIds: string[]): Promise<(number | null)[]>;
}

/** Counts that all nodes add to. */
export interface SharedCounts {
  /** A count lasts for `windowMs` from its beginning. Resolves to the sum, or to null while it cannot be reached. */
  add(key: string, amount: number, windowMs: number): Promise<number | null>;
}
