import { type ApiClient, type Group, Problem, type Transfer } from '@towline/shared';
import { groupReport } from './expand.ts';
import { printJson, printTransfers, type RemoteOptions } from './remote.ts';

/**
 * Splits ids into transfer ids and group ids. All ids are looked up before any action, so that a mistyped id changes
 * nothing.
 */
export async function classifyIds(
  api: ApiClient,
  ids: string[],
): Promise<{ transferIds: string[]; groupIds: string[] }> {
  const classified = { transferIds: [] as string[], groupIds: [] as string[] };
  for (const id of ids) {
    try {
      classified.transferIds.push((await api.call('get', { id })).id);
    } catch (error) {
      if (!(error instanceof Problem) || error.code !== 'not_found') throw error;
      classified.groupIds.push((await api.call('getGroup', { id }).catch(() => Promise.reject(error))).id);
    }
  }
  return classified;
}

export function printChanged(items: Transfer[], groups: Group[], options: RemoteOptions): void {
  if (options.json) printJson({ items, ...(groups.length > 0 && { groups }) });
  else {
    printTransfers(items, options);
    for (const group of groups) console.log(`${group.id}  ${groupReport(group)}`);
  }
}
