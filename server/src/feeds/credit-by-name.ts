import { dateFieldsIn, folderOf, hasDate, nameOf } from '@towline/shared';
import { DAY } from '../lib/clock.ts';
import { matcherOf } from '../lib/glob.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { FeedRules } from './feed-rules.ts';

/** A file with a date in its name or folder may arrive this long before its due time. */
export const MAX_EARLY_MS = 8 * DAY;

/** Returns the date fields whose text appears literally in the path of every matching file. */
function literalFields({ settings: { folder, pattern } }: FeedRules): string[] {
  const patternFields = dateFieldsIn(pattern);
  const mayBeInAlternatives =
    /[{[\\]/.test(patternFields.reduce((rest, field) => rest.replace(field, ''), pattern)) && pattern.includes(',');
  return [
    ...dateFieldsIn(folder),
    ...(mayBeInAlternatives ? [] : patternFields.filter((field) => !/[*?[\\]/.test(field))),
  ];
}

/** Finds the due times that match the date in a file's name and folder, without testing every due time. */
export class DueTimeIndex {
  readonly #rules: FeedRules;
  /** The due times, indexed by the text of the date field that distinguishes them best. */
  readonly #dueTimes: Map<string, number[]>;
  readonly #matchers = new Map<number, (path: string) => boolean>();

  private constructor(rules: FeedRules, dueTimes: Map<string, number[]>) {
    this.#rules = rules;
    this.#dueTimes = dueTimes;
  }

  static async build(rules: FeedRules, dueTimes: number[]): Promise<DueTimeIndex> {
    let best = new Map([['', dueTimes]]);
    for (const field of new Set(literalFields(rules))) {
      const byText = new Map<string, number[]>();
      for (const dueAt of dueTimes) {
        await yieldIfBusy();
        const text = rules.fill(field, dueAt);
        if (!byText.get(text)?.push(dueAt)) byText.set(text, [dueAt]);
      }
      if (byText.size >= best.size) best = byText;
    }
    return new DueTimeIndex(rules, best);
  }

  async dueTimesFor(path: string): Promise<number[]> {
    const [{ length } = ''] = this.#dueTimes.keys();
    const texts = new Set(
      Array.from({ length: path.length - length + 1 }, (_, start) => path.slice(start, start + length)),
    );
    const matching: number[] = [];
    for (const dueAt of [...texts].flatMap((text) => this.#dueTimes.get(text) ?? [])) {
      await yieldIfBusy();
      if (this.#matcherFor(dueAt)(path)) matching.push(dueAt);
    }
    return matching;
  }

  #matcherFor(dueAt: number): (path: string) => boolean {
    const cached = this.#matchers.get(dueAt);
    if (cached) return cached;
    const { folder, pattern } = this.#rules.settings;
    const expectedFolder = hasDate(folder) ? this.#rules.fill(folder, dueAt) : '';
    const matchesName = matcherOf(this.#rules.fill(pattern, dueAt));
    const matches = (path: string): boolean => folderOf(path) === expectedFolder && matchesName(nameOf(path));
    this.#matchers.set(dueAt, matches);
    return matches;
  }
}
