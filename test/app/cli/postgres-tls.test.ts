import { chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSWORD } from '../../support/account.ts';
import { makeCertificate } from '../../support/certificate.ts';
import { runSql, startPostgres } from '../../support/postgres.ts';
import { Program } from '../../support/towline.ts';

test('a TLS error from PostgreSQL is reported in one line, and the suggested fixes work', async () => {
  const [postgres, { key, cert, certPath }] = await Promise.all([startPostgres(), makeCertificate()]);
  const addUser = (query, name = 'ann') =>
    new Program({ TOWLINE_DATABASE_URL: `${postgres.url}?${query}` }).command(
      ['user', 'add', name, '--password-stdin'],
      { input: PASSWORD },
    );
  const refusal = (words) => ({ code: 2, stderr: expect.stringMatching(new RegExp(`^The database .*${words}.*\n$`)) });
  expect(await addUser('sslmode=require')).toMatchObject(refusal('does not support TLS'));

  const [{ data_directory: folder }] = await runSql(postgres.url, 'show data_directory');
  const { uid, gid } = statSync(folder);
  for (const [name, bytes] of Object.entries({ 'server.key': key, 'server.crt': cert })) {
    writeFileSync(join(folder, name), bytes, { mode: 0o600 });
    chownSync(join(folder, name), uid, gid);
  }
  await runSql(postgres.url, 'alter system set ssl = on');
  await postgres.stop();
  await postgres.start();

  expect(await addUser('sslmode=require')).toMatchObject(refusal('not trusted.*Unlike psql'));
  expect(await addUser('sslmode=no-verify')).toMatchObject({ code: 0, stderr: '' });
  expect(await addUser(`sslmode=require&sslrootcert=${certPath}`, 'bob')).toMatchObject({ code: 0, stderr: '' });
});
