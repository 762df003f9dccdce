import { type Failure, type LeftOut, limits } from '@towline/shared';
import { copyOf } from '../lib/copy-text.ts';
import type { TransferError } from './transfer-error.ts';

const MAX_TEXT_LENGTH = 300;

/** Truncates text for display, because a name from a listing can have any length. */
export function truncateText(text: string): string {
  const start = copyOf(text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Cc}/gu, ' '));
  return text.length > MAX_TEXT_LENGTH ? `${start}…` : start;
}

/** Records every entry of a listing that did not become a file. The report grows while the listing is read. */
export class ListingReport {
  /** The first entries that were left out, including the parts that could not be listed. */
  readonly leftOut: LeftOut[] = [];
  leftOutCount = 0;
  firstProblem: TransferError | null = null;
  /** The first transient problem, and the number of transient problems. */
  transientProblem: TransferError | null = null;
  transientCount = 0;
  #problemCount = 0;

  /** Records an entry that is left out on purpose. */
  leaveOut(path: string, reason: string): void {
    this.leftOutCount += 1;
    if (this.leftOut.length < limits.leftOutEntries) this.leftOut.push({ path: truncateText(path), reason });
  }

  /**
   * Records a part that could not be listed, which makes the listing incomplete. The path of the top folder is empty.
   */
  addProblem(path: string, error: TransferError): void {
    // Problems come first in the list, so that entries which were left out on purpose cannot hide them.
    if (this.#problemCount < limits.leftOutEntries) {
      this.leftOut.splice(this.#problemCount, 0, { path: truncateText(path), reason: error.message });
      this.leftOut.length = Math.min(this.leftOut.length, limits.leftOutEntries);
    }
    this.leftOutCount += 1;
    this.#problemCount += 1;
    this.firstProblem ??= error;
    if (error.kind === 'permanent') return;
    this.transientProblem ??= error;
    this.transientCount += 1;
  }

  /** The reason why the listing may be missing files. Null if the listing is complete. */
  get failure(): Failure | null {
    const [first] = this.leftOut;
    if (!this.firstProblem || !first) return null;
    const others = this.#problemCount - 1;
    const [singular, plural, outcome] =
      this.firstProblem.code === 'checksum_unavailable'
        ? ['file', 'files', 'could not be verified']
        : ['file or folder', 'files or folders', 'could not be listed'];
    const message = [
      first.path && `"${first.path}" ${outcome}.`,
      first.reason,
      others > 0 && `${others.toLocaleString('en')} more ${others === 1 ? singular : plural} ${outcome}.`,
    ];
    return {
      ...this.firstProblem.toFailure(),
      message: message.filter(Boolean).join(' '),
      permanent: !this.transientProblem,
    };
  }
}
