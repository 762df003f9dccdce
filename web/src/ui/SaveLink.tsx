import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast, toastError } from './Toasts.tsx';

interface SaveLinkProps {
  href: string;
  name: string;
  /** Called before the download starts, because for a missing file the browser would only report a failed download. */
  checkFileExists(): Promise<boolean>;
}

/** Saves one of the user's files to this device. */
export function SaveLink({ href, name, checkFileExists }: SaveLinkProps): ReactNode {
  const saving = useMutation({
    async mutationFn() {
      if (await checkFileExists()) Object.assign(document.createElement('a'), { href, download: '' }).click();
      else toast(`“${name}” is gone: it has been deleted, moved or changed.`);
    },
    onError: toastError,
  });
  return (
    <a
      className="button"
      href={href}
      download
      title="Save to this device"
      aria-label={`Save: ${name}`}
      aria-disabled={saving.isPending}
      onClick={(event) => {
        event.preventDefault();
        if (!saving.isPending) saving.mutate();
      }}
    >
      <Download aria-hidden />
      <span className="wide-only">Save</span>
    </a>
  );
}
