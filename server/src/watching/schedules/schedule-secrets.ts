// The login and headers of a schedule's link.
import { invalidField, type ScheduleSettings } from '@towline/shared';
import { readableLogin } from '../../access/saved-logins.ts';
import { type LinkSecrets, linkSecretsSchema } from '../../core/job.ts';
import type { Sql } from '../../db/database.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { LOGIN, type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

export function siteOf(url: string | undefined): string | undefined {
  return url && LOGIN.exec(url)?.[0].replace(LOGIN, '$1$3');
}

export function partsOf({ userInfo, headers = {} }: LinkSecrets): string {
  return [userInfo && 'login', Object.keys(headers).length > 0 && 'headers'].filter(Boolean).join();
}

/** Saved logins are each user's own, and do not go along. */
export async function checkNeedsNoSavedLogin(sql: Sql, ownerId: string, url: string | undefined): Promise<void> {
  const own = sql.selectFrom('logins').select('name').where('owner_id', '=', ownerId);
  const login = await own.where('name', '=', siteOf(url) ?? '').executeTakeFirst();
  if (login)
    throw invalidField(
      'url',
      `It would lose your saved login for ${login.name}. Give the link with a user name and password.`,
    );
}

/** For a hand-over: the saved login that a schedule's link needs becomes the schedule's own. */
export async function keepSavedLogin(sql: Sql, box: SecretBox, id: string): Promise<void> {
  const row = await selectSchedules(sql).where('id', '=', id).executeTakeFirstOrThrow();
  const [site, secrets] = [siteOf(settingsOf(row).url), box.open(row.secrets, id, linkSecretsSchema)];
  const login = site && secrets && !secrets.userInfo && (await readableLogin(sql, box, row.owner_id, site));
  if (!login) return;
  const whole = { ...secrets, userInfo: [login.username, login.password].map(encodeURIComponent).join(':') };
  await sql
    .updateTable('schedules')
    .set({ secrets: box.seal(whole, id), secret_parts: partsOf(whole) })
    .where('id', '=', id)
    .execute();
}

/**
 * The secrets to store after an edit. A secret that the edit leaves out is kept, if the site stays the same. Null if the
 * kept secrets cannot be read, so that the schedule's runs fail.
 */
export function secretsFor(
  box: SecretBox,
  { url, headers }: ScheduleSettings,
  before: NamedSchedule | null,
): LinkSecrets | null {
  const given = { userInfo: LOGIN.exec(url ?? '')?.[2], headers };
  if (!before || !url || siteOf(settingsOf(before).url) !== siteOf(url)) return given;
  const kept = box.open(before.secrets, before.id, linkSecretsSchema);
  if (kept) return { userInfo: given.userInfo ?? kept.userInfo, headers: headers ?? kept.headers };
  if (!given.userInfo && !headers) return null;
  const lost = "cannot be read, because the server's secret key has changed";
  if (before.secret_parts?.includes('login') && !given.userInfo)
    throw invalidField('url', `Its login ${lost}. Give that again too.`);
  if (before.secret_parts?.includes('headers') && !headers)
    throw invalidField('headers', `Its headers ${lost}. Give those again too.`);
  return given;
}
