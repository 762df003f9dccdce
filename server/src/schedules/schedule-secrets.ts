// Handles the secrets of a schedule's link: the login and the headers.
import { invalidField, type ScheduleSettings } from '@towline/shared';
import { readableLogin } from '../accounts/saved-logins.ts';
import type { Sql } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { type LinkSecrets, linkSecretsSchema } from '../model/job.ts';
import { LINK_LOGIN_PATTERN, type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

export function siteOf(url: string | undefined): string | undefined {
  return url && LINK_LOGIN_PATTERN.exec(url)?.[0].replace(LINK_LOGIN_PATTERN, '$1$3');
}

export function describeSecretParts({ userInfo, headers = {} }: LinkSecrets): string {
  return [userInfo && 'login', Object.keys(headers).length > 0 && 'headers'].filter(Boolean).join();
}

/**
 * Throws if the link depends on one of the owner's saved logins. Saved logins belong to one user, and do not move with
 * a schedule.
 */
export async function checkNeedsNoSavedLogin(sql: Sql, ownerId: string, url: string | undefined): Promise<void> {
  const ownLogins = sql.selectFrom('logins').select('name').where('owner_id', '=', ownerId);
  const login = await ownLogins.where('name', '=', siteOf(url) ?? '').executeTakeFirst();
  if (login)
    throw invalidField(
      'url',
      `The schedule would no longer be able to use your saved login for ${login.name}. Put a user name and password in the link.`,
    );
}

/**
 * Copies the saved login that a schedule's link needs into the schedule's own secrets, before the schedule is handed
 * over.
 */
export async function copySavedLogin(sql: Sql, box: SecretBox, id: string): Promise<void> {
  const row = await selectSchedules(sql).where('id', '=', id).executeTakeFirstOrThrow();
  const [site, secrets] = [siteOf(settingsOf(row).url), box.open(row.secrets, id, linkSecretsSchema)];
  const login = site && secrets && !secrets.userInfo && (await readableLogin(sql, box, row.owner_id, site));
  if (!login) return;
  const mergedSecrets = { ...secrets, userInfo: [login.username, login.password].map(encodeURIComponent).join(':') };
  await sql
    .updateTable('schedules')
    .set({ secrets: box.seal(mergedSecrets, id), secret_parts: describeSecretParts(mergedSecrets) })
    .where('id', '=', id)
    .execute();
}

/**
 * Returns the secrets to store after an edit. A secret that the edit omits is kept if the site is unchanged. Returns
 * null if the stored secrets cannot be read and no new ones are given, so that the schedule's runs fail.
 */
export function mergeSecrets(
  box: SecretBox,
  { url, headers }: ScheduleSettings,
  before: NamedSchedule | null,
): LinkSecrets | null {
  const newSecrets = { userInfo: LINK_LOGIN_PATTERN.exec(url ?? '')?.[2], headers };
  if (!before || !url || siteOf(settingsOf(before).url) !== siteOf(url)) return newSecrets;
  const storedSecrets = box.open(before.secrets, before.id, linkSecretsSchema);
  if (storedSecrets)
    return { userInfo: newSecrets.userInfo ?? storedSecrets.userInfo, headers: headers ?? storedSecrets.headers };
  if (!newSecrets.userInfo && !headers) return null;
  const unreadableText = "cannot be read, because the server's secret key has changed";
  if (before.secret_parts?.includes('login') && !newSecrets.userInfo)
    throw invalidField('url', `The schedule's login ${unreadableText}. Enter the login again too.`);
  if (before.secret_parts?.includes('headers') && !headers)
    throw invalidField('headers', `The schedule's headers ${unreadableText}. Enter the headers again too.`);
  return newSecrets;
}
