/** The leases that viewers hold on immediate transfers. */
export interface Leases {
  readonly available: boolean;
  /** Resolves to whether the heartbeat was recorded. */
  renew(transferIds: string[]): Promise<boolean>;
  /**
   * Resolves to the time left on each lease. Zero or less means expired. Null means unknown, because Redis is
   * unavailable or has lost the key.
   */
  millisecondsLeft(transferIds: string[]): Promise<(number | null)[]>;
}

/** Counters that all nodes share. */
export interface SharedCounts {
  /**
   * A counter expires `windowMs` after it was created. Resolves to the new total, or to null if the store is
   * unavailable.
   */
  add(key: string, amount: number, windowMs: number): Promise<number | null>;
}
