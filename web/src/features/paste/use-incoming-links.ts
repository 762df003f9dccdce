import { decodeText, limits, listTooLargeError, SCHEME } from '@towline/shared';
import { useEffect, useEffectEvent } from 'react';
import { replaceRoute, useRoute } from '../../ui/route.ts';
import { toastError } from '../../ui/Toasts.tsx';

async function readFileText(file: File): Promise<string> {
  if (file.size > limits.listLength) throw listTooLargeError(file.name);
  return decodeText(new Uint8Array(await file.arrayBuffer()), file.name);
}

/** Mobile apps put a shared link in any of these parameters, often inside a sentence. */
function findSharedLink(query: URLSearchParams): string | undefined {
  return (
    query.get('url') || new RegExp(`${SCHEME}\\S+`).exec(`${query.get('text') ?? ''} ${query.get('title') ?? ''}`)?.[0]
  );
}

function targetsFieldOrDialog(event: Event): boolean {
  return event.target instanceof Element && event.target.closest('input, textarea, dialog') !== null;
}

/**
 * Calls `onText` with text that is pasted or dropped anywhere on the page, or that comes from the bookmarklet or a
 * phone's share sheet.
 */
export function useIncomingLinks(onText: (text: string) => void): void {
  const receive = useEffectEvent(onText);
  const route = useRoute();
  const sharedLink = findSharedLink(route.page === 'add' ? route.query : new URLSearchParams(location.search));

  useEffect(() => {
    if (!sharedLink) return;
    replaceRoute('#/');
    receive(sharedLink);
  }, [sharedLink]);

  useEffect(() => {
    const handleDataTransfer = (event: Event, data: DataTransfer | null): void => {
      const files = [...(data?.files ?? [])];
      const text = data?.getData('text/plain') || data?.getData('text/uri-list');
      if (files.length === 0 && (!text || targetsFieldOrDialog(event))) return;
      // Otherwise the browser would leave the page to open the dropped item.
      event.preventDefault();
      if (files.length === 0) receive(text ?? '');
      else Promise.all(files.map(readFileText)).then((texts) => receive(texts.join('\n')), toastError);
    };
    const listening = new AbortController();
    document.addEventListener('paste', (event) => handleDataTransfer(event, event.clipboardData), listening);
    document.addEventListener('drop', (event) => handleDataTransfer(event, event.dataTransfer), listening);
    document.addEventListener('dragover', (event) => event.preventDefault(), listening);
    return () => listening.abort();
  }, []);
}
