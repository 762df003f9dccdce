// A cache or a site that ignores the query answers a link to a further page with a page that has been read already.

export const REPEATED_PAGE = 'A link to a further page gave an earlier page again, so entries may be missing.';
const FIRST_PAGE_IN_QUERY = /[?&;](p|pg|page(d|_?(no|num|number))?|offset|start|skip|from)=[01]([&;]|$)/i;
const FIRST_PAGE_IN_PATH = /\b(page|index)[/_-]?[01](\/|\.\w+)?$/i;

/** 1 if the URL selects the first page, and otherwise null. A greater number in a URL may be an offset or a page. */
export function pageNumberIn({ pathname, search }: URL): 1 | null {
  return FIRST_PAGE_IN_QUERY.test(search) || FIRST_PAGE_IN_PATH.test(pathname) ? 1 : null;
}

/** The pages of one folder or feed. A page is known by the hash of its entries, because its other text may vary. */
export class PageHistory {
  readonly #numbers = new Map<string, number | null>();
  #startHash: string | null = null;
  /** The page that was read first is not page 1, so any link of the pager may lead back to that page. */
  #startsLater = false;

  /** Records a page, and returns whether it stands in place of another page. `number` is what its link promised. */
  isWrongPage(entriesHash: string, number: number | null): boolean {
    this.#startHash ??= entriesHash;
    const earlier = this.#numbers.get(entriesHash);
    if (earlier === undefined) {
      this.#startsLater ||= number === 1 && entriesHash !== this.#startHash;
      this.#numbers.set(entriesHash, number);
      return false;
    }
    if (entriesHash === this.#startHash) return number !== 1 && !this.#startsLater;
    // Many sites answer the last page's "Next" link with the last page.
    return number !== null && earlier !== null && number !== earlier;
  }
}
