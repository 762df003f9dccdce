/** Long enough for the new row to be rendered, and for a dialog to close. */
const DELAY_MS = 200;

/** On a phone, the paste form fills the screen. This closes the keyboard and scrolls to the list of downloads. */
export function revealDownloads(): void {
  if (!window.matchMedia('(width < 46rem)').matches) return;
  window.setTimeout(() => {
    const field = document.querySelector<HTMLTextAreaElement>('#links');
    // Lines that could not be used stay in the field, and the user must see them.
    if (field?.value !== '' || document.querySelector('dialog[open]')) return;
    field.blur();
    document.getElementById('transfers-title')?.scrollIntoView();
  }, DELAY_MS);
}
