// Detects repeated pages. A cache, or a site that ignores the query, may answer a link to a later page with a page that
// was already read.

export const REPEATED_PAGE = 'The link to the next page returned an earlier page, so entries may be missing.';
const FIRST_PAGE_IN_QUERY = /[?&;](p|pg|page(d|_?(no|num|number))?|offset|start|skip|from)=[01]([&;]|$)/i;
const FIRST_PAGE_IN_PATH = /\b(page|index)[/_-]?[01](\/|\.\w+)?$/i;

/**
 * Returns 1 if the URL selects the first page, otherwise null. Higher numbers are ignored because they could be either
 * offsets or page numbers.
 */
export function pageNumberFromUrl({ pathname, search }: URL): 1 | null {
  return FIRST_PAGE_IN_QUERY.test(search) || FIRST_PAGE_IN_PATH.test(pathname) ? 1 : null;
}

/**
 * Tracks the pages of one folder or RSS feed. A page is identified by the hash of its entries, because its other text
 * may vary.
 */
export class PageHistory {
  readonly #numbers = new Map<string, number | null>();
  #startHash: string | null = null;
  /** True if the page that was read first is not page 1. Any pagination link may then lead back to that page. */
  #startedAfterFirstPage = false;

  /**
   * Records a page, and returns whether the server sent it in place of a different page. `number` is the page number
   * that its link indicated.
   */
  isWrongPage(entriesHash: string, number: number | null): boolean {
    this.#startHash ??= entriesHash;
    const earlierNumber = this.#numbers.get(entriesHash);
    if (earlierNumber === undefined) {
      this.#startedAfterFirstPage ||= number === 1 && entriesHash !== this.#startHash;
      this.#numbers.set(entriesHash, number);
      return false;
    }
    if (entriesHash === this.#startHash) return number !== 1 && !this.#startedAfterFirstPage;
    // Many sites answer the last page's "Next" link with the last page.
    return number !== null && earlierNumber !== null && number !== earlierNumber;
  }
}
