// Importing this module starts watching the user's downloads.
import '../api/no-eval.ts';
import { loadState } from '@nextcloud/initial-state';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { z } from 'zod';
import { api, queryClient, refresh } from '../api/client.ts';
import styles from './nextcloud.css?inline';
import { dialogFolder, UploadByLink } from './UploadByLink.tsx';

api.serverUrl = z.url().parse(loadState('towline', 'url'));

createRoot(document.body.appendChild(document.createElement('div'))).render(
  <QueryClientProvider client={queryClient}>
    <style>{styles}</style>
    <UploadByLink />
  </QueryClientProvider>,
);

export function openDialog(folderPath: string): void {
  refresh('session');
  dialogFolder.set(folderPath);
}
