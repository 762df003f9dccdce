import { toast, toastError } from './Toasts.tsx';

/**
 * Saves one of the user's files to this device. Checks first that the file exists, because for a missing file the
 * browser would only report a failed download.
 */
export function saveToDevice(href: string, name: string, checkFileExists: () => Promise<boolean>): void {
  checkFileExists().then((exists) => {
    if (exists) Object.assign(document.createElement('a'), { href, download: '' }).click();
    else toast(`“${name}” has been deleted, moved or changed.`);
  }, toastError);
}
