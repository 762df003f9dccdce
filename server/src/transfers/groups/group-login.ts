// Finds the site that has refused a group's login, and gives the group's files new headers for that site.
import { type Failure, type Group, invalidField, originOf } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, can } from '../../accounts/can.ts';
import { compileOnce } from '../../db/compile-once.ts';
import type { Sql } from '../../db/database.ts';
import { fromJson } from '../../db/json.ts';
import type { GroupRow } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { failureOf } from '../../db/transfer-row.ts';
import { linkSecretsSchema } from '../../model/job.ts';
import { applyToSelection, byStatus } from '../../queue/selections.ts';
import { changeEach, type QueueContext } from '../../queue/transaction.ts';
import { sealSecrets, withNewHeaders } from '../stored-request.ts';
import { storedRequestSchema } from './group-request.ts';

/** A group can have very many failures. Only the first and the last are examined, since a cookie may expire late. */
const FAILURES_EXAMINED = 20;

const selectFailed = (['asc', 'desc'] as const).map((order) =>
  compileOnce((sql, { groupId }: { groupId: string }) =>
    sql
      .selectFrom('transfers')
      .select(['name', 'site', 'error'])
      .where('group_id', '=', groupId)
      .where('status', '=', raw.lit('failed' as const))
      .orderBy('seq', order)
      .limit(raw.lit(FAILURES_EXAMINED)),
  ),
);

/** Sites answer an expired cookie with one of these statuses, with a login page, or with a loop of redirects. */
function isLoginFailure(failure: Failure | null): boolean {
  const { code = '', httpStatus } = failure ?? {};
  return httpStatus === 401 || httpStatus === 403 || ['auth_failed', 'web_page', 'too_many_redirects'].includes(code);
}

/** Returns the group's listing, if that is unfinished and reads a link. */
async function findLinkListing(sql: Sql, id: string): Promise<{ site: string; secrets: string | null } | null> {
  const row = await sql.selectFrom('listings').select(['request', 'secrets']).where('id', '=', id).executeTakeFirst();
  const source = row && fromJson(row.request, storedRequestSchema).source;
  return row && source?.kind === 'link' ? { site: originOf(new URL(source.url)), secrets: row.secrets } : null;
}

export async function explainFailures(
  sql: Sql,
  user: Actor,
  group: Group,
): Promise<Pick<Group, 'firstFailure' | 'loginSite'>> {
  const results = await Promise.all(
    group.files.failed > 0 ? selectFailed.map((select) => select(sql, { groupId: group.id })) : [],
  );
  const failed = results.flatMap(({ rows }) => rows);
  const [first] = failed;
  const error = first && failureOf(first);
  const site = isLoginFailure(group.error)
    ? (await findLinkListing(sql, group.id))?.site
    : failed.find((row) => isLoginFailure(failureOf(row)))?.site;
  // The files of a schedule take their headers from the schedule.
  const mayRenew =
    !group.isScheduled &&
    can(user, 'manage', { owner_id: group.senderId }) &&
    can(user, 'operate', { owner_id: group.ownerId });
  return {
    firstFailure: first && error ? { name: first.name, error } : null,
    loginSite: mayRenew && site?.startsWith('http') ? site : null,
  };
}

/** Replaces headers in the group's listing, and in its files from `site` that have not been fetched yet. */
export async function replaceGroupHeaders(
  queue: QueueContext,
  box: SecretBox,
  group: GroupRow,
  site: string,
  headers: Record<string, string>,
): Promise<void> {
  const reseal = (id: string, sealed: string | null): string | null => {
    const secrets = (sealed && box.open(sealed, id, linkSecretsSchema)) || {};
    return sealSecrets(box, id, { ...secrets, headers: withNewHeaders(new URL(site), secrets.headers, headers) });
  };
  const hasListing = await queue.database.write(async (sql) => {
    const listing = await findLinkListing(sql, group.id);
    if (listing?.site !== site) return false;
    await sql
      .updateTable('listings')
      .set({ secrets: reseal(group.id, listing.secrets) })
      .where('id', '=', group.id)
      .execute();
    return true;
  });
  const files = queue.database.read.selectFrom('transfers').where('group_id', '=', group.id).where('site', '=', site);
  // Files move from the first of these statuses to the last, so none is missed while the pages are read.
  const unfinished = byStatus(files.where('step', '=', 'fetch'), [
    'prepared',
    'queued',
    'running',
    'failed',
    'cancelled',
  ]);
  const count = await applyToSelection(queue, unfinished, (_queue, ids) =>
    changeEach(queue, ids, async (transaction, row) =>
      // A set that has reserved the transfer knows only the old headers.
      row.status === 'done'
        ? row
        : transaction.update(await transaction.apply(row, { type: 'end_reservation' }), {
            secrets: reseal(row.id, row.secrets),
          }),
    ),
  );
  if (count === 0 && !hasListing) throw invalidField('site', `This group has no unfinished files from ${site}.`);
}
