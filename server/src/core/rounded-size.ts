/** What an index adds to a listed file if it shows a size such as `68K` or `4.1M`. */
export interface RoundedSize {
  /** The size was rounded to a multiple of this many bytes. */
  sizeStep?: number | undefined;
}

/** Whether the listing would show a file of `exactSize` with the size that it shows for this file. */
export function roundsTo(exactSize: number, { size, sizeStep }: RoundedSize & { size: number | null }): boolean {
  if (size === null || !sizeStep) return exactSize === size;
  return Math.round(exactSize / sizeStep) === Math.round(size / sizeStep);
}
