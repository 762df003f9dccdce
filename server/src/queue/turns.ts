const MAX_REMEMBERED = 10_000;

/** When each user was last given a slot, as a rising number. Kept in memory: it only breaks ties. */
export class Turns {
  readonly #last = new Map<string, number>();
  #count = 0;

  /** Zero for never. With a lane, only the slots count that others waited for in that lane. */
  lastOf(userId: string, lane = ''): number {
    return this.#last.get(`${userId} ${lane}`) ?? 0;
  }

  note(userId: string, lane = ''): void {
    if (this.#last.size >= MAX_REMEMBERED) this.#last.clear();
    this.#count += 1;
    this.#last.set(`${userId} ${lane}`, this.#count);
  }
}
