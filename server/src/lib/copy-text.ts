/** V8 keeps a whole string in memory for as long as a slice of it is in use. Keep a copy of the slice instead. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}
