import type { Group, Overview, Transfer } from '@towline/shared';
import { useEffect, useState } from 'react';
import { api } from '../api/client.ts';
import { useOverview } from '../api/overview.ts';
import { countFinishedFiles } from '../features/transfers/describe-group.ts';
import { showNewFiles } from './nextcloud-files.ts';

const POLL_INTERVAL_MS = 1000;
const FILES_PER_PAGE = 100;

export type Download = Transfer | Group;

export function isGroup(download: Download): download is Group {
  return 'files' in download;
}

/** Passes each finished file to Nextcloud's list once. */
class FinishedFiles {
  /** The ids of the transfers that have been shown, by the id of their group or by their own id. */
  readonly #shown = new Map<string, Set<string>>();
  /** The downloads that were complete at the first update. Nextcloud has listed their files itself. */
  #earlierIds: Set<string> | undefined;
  #work = Promise.resolve();

  update(downloads: Download[]): void {
    this.#earlierIds ??= new Set(downloads.flatMap(({ id, status }) => (status === 'done' ? id : [])));
    const recent = downloads.filter(({ id }) => !this.#earlierIds?.has(id));
    // After a failure, the next update tries again.
    for (const download of recent) this.#work = this.#work.then(() => this.#show(download)).catch(() => {});
  }

  async #show(download: Download): Promise<void> {
    const shown = this.#shown.get(download.id) ?? new Set();
    this.#shown.set(download.id, shown);
    async function add(transfers: Transfer[]): Promise<void> {
      const added = transfers.filter(({ id, status }) => status === 'done' && !shown.has(id));
      for (const { id } of added) shown.add(id);
      await showNewFiles(added.flatMap(({ path }) => path ?? []));
    }
    if (!isGroup(download)) return add([download]);
    // A group's files finish roughly in their order, so the new files are on the first page.
    for (let cursor: string | null = ''; cursor !== null && shown.size < countFinishedFiles(download); ) {
      const query = { group: download.id, status: 'done', limit: FILES_PER_PAGE, cursor };
      const page: { items: Transfer[]; next: string | null } = await api.call('list', { query });
      await add(page.items);
      cursor = page.next;
    }
  }
}

/** Unfinished downloads come first. Within both parts, the newest download comes first. */
function sortedDownloads({ items, groups }: Overview): Download[] {
  return [...items, ...groups].sort(
    (a, b) => Number(Boolean(a.endedAt)) - Number(Boolean(b.endedAt)) || b.createdAt.localeCompare(a.createdAt),
  );
}

/**
 * Polls the user's downloads to this Nextcloud while `isEnabled` is true, and shows their files in Nextcloud's list.
 * There is no WebSocket, because a browser cannot send a token with it. Undefined until the first reply.
 */
export function useDownloads(isEnabled: boolean): Download[] | undefined {
  const [finishedFiles] = useState(() => new FinishedFiles());
  const overview = useOverview({ enabled: isEnabled, refetchInterval: POLL_INTERVAL_MS }).data;
  useEffect(() => overview && finishedFiles.update(sortedDownloads(overview)), [overview, finishedFiles]);
  return overview && sortedDownloads(overview);
}
