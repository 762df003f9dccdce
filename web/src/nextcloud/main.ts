// The script that the Nextcloud app adds to the Files page. It registers the menu entry, and loads the rest on demand.
import { getCurrentUser } from '@nextcloud/auth';
import { addNewFileMenuEntry, NewMenuEntryCategory } from '@nextcloud/files';
import { readWatchedIds } from './watched-downloads.ts';

const LINK_ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="M10 7v2H7a3 3 0 0 0 0 6h3v2H7A5 5 0 0 1 7 7zm4 0h3a5 5 0 0 1 0 10h-3v-2h3a3 3 0 0 0 0-6h-3zM8 11h8v2H8z"/></svg>';

async function openDialog(folderPath: string): Promise<void> {
  const menuButton = document.querySelector<HTMLElement>('[aria-haspopup="menu"][aria-expanded="true"]');
  const app = await import('./start.tsx');
  // A dialog returns the focus to the previously focused element. The menu entry will be gone by then.
  menuButton?.focus();
  app.openDialog(folderPath);
}

addNewFileMenuEntry({
  id: 'towline',
  displayName: 'Upload by link',
  iconSvgInline: LINK_ICON,
  category: NewMenuEntryCategory.UploadFromDevice,
  order: 10,
  // A public share has the same menu, but its folders are not the user's.
  enabled: ({ root }) => root === `/files/${getCurrentUser()?.uid}`,
  handler: ({ path }) => void openDialog(path),
});

if (readWatchedIds().length > 0) void import('./start.tsx');
