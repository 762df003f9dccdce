import { type ApiClient, type Group, Problem, type Transfer } from '@towline/shared';
import { groupReport } from './expand.ts';
import { printJson, printTransfers, type RemoteOptions } from './remote.ts';

/** All are looked up before any is acted on, so that a mistyped id changes nothing. */
export async function sortIds(api: ApiClient, ids: string[]): Promise<{ transferIds: string[]; groupIds: string[] }> {
  const sorted = { transferIds: [] as string[], groupIds: [] as string[] };
  for (const id of ids) {
    try {
      sorted.transferIds.push((await api.call('get', { id })).id);
    } catch (error) {
      if (!(error instanceof Problem) || error.code !== 'not_found') throw error;
      sorted.groupIds.push((await api.call('getGroup', { id }).catch(() => Promise.reject(error))).id);
    }
  }
  return sorted;
}

export function printChanged(items: Transfer[], groups: Group[], options: RemoteOptions): void {
  if (options.json) printJson({ items, ...(groups.length > 0 && { groups }) });
  else {
    printTransfers(items, options);
    for (const group of groups) console.log(`${group.id}  ${groupReport(group)}`);
  }
}
