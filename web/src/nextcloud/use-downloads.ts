import { type Group, type Overview, Problem, type Transfer } from '@towline/shared';
import { useEffect, useMemo, useState } from 'react';
import { api } from '../api/client.ts';
import { useOverview } from '../api/overview.ts';
import { countFinishedFiles } from '../features/transfers/describe-group.ts';
import { showNewFiles } from './nextcloud-files.ts';

const POLL_INTERVAL_MS = { dialogOpen: 1000, dialogClosed: 3000 };
const FILES_PER_PAGE = 100;

export type Download = Transfer | Group;

export function isGroup(download: Download): download is Group {
  return 'files' in download;
}

/** A download that is paused, or waits for its start time, is not in progress. */
export function isInProgress({ endedAt, paused, waitingFor }: Download): boolean {
  return !endedAt && !paused && waitingFor?.reason !== 'start_time';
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
    // If a group's files cannot be listed, the next update tries again.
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
 * There is no WebSocket, because a browser cannot send a token with it. `downloads` is undefined until the first reply.
 */
export function useDownloads(
  isEnabled: boolean,
  isDialogOpen: boolean,
): { downloads: Download[] | undefined; error: Error | null } {
  const [finishedFiles] = useState(() => new FinishedFiles());
  const refetchInterval = isDialogOpen ? POLL_INTERVAL_MS.dialogOpen : POLL_INTERVAL_MS.dialogClosed;
  const { data: overview, error } = useOverview({ enabled: isEnabled, refetchInterval });
  const downloads = useMemo(() => overview && sortedDownloads(overview), [overview]);
  useEffect(() => downloads && finishedFiles.update(downloads), [downloads, finishedFiles]);
  // An expired token is renewed at once, so the user need not see that error.
  const isTokenExpired = error instanceof Problem && error.code === 'unauthorized';
  return { downloads, error: isTokenExpired ? null : error };
}
