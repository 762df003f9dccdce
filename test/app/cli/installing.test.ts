import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PASSWORD } from '../../support/account.ts';
import { tempFolder } from '../../support/scope.ts';
import { PROGRAM, Program, startProgram } from '../../support/towline.ts';

const ADD = ['user', 'add', 'bob', '--password-stdin'];
const ON_SQLITE = { TOWLINE_DATABASE_URL: undefined };

/** Simulates a shell that knows the server's port but has its own default data folder. */
function shellBeside(server, home = tempFolder()) {
  const env = { ...ON_SQLITE, TOWLINE_DATA_DIR: undefined, HOME: home, XDG_DATA_HOME: home };
  return { home, run: (args) => server.command(args, { env, input: PASSWORD }) };
}

test('while a server runs on another data folder, no command creates or uses a second database by default', async () => {
  const { server } = await startProgram(ON_SQLITE);
  const { home, run } = shellBeside(server);
  const refusal = { code: 2, stderr: expect.stringMatching(/a different data folder.*TOWLINE_DATA_DIR/) };
  for (const args of [ADD, ['token', 'create', 'ann'], ['reset-key'], ['restored', 'hold']])
    expect(await run(args)).toMatchObject(refusal);
  expect(readdirSync(home)).toEqual([]);

  const named = await server.command(ADD, { env: { TOWLINE_DATA_DIR: join(home, 'towline') }, input: PASSWORD });
  expect(named).toMatchObject({ code: 0, stderr: expect.stringContaining(`Created a new database in ${home}`) });
  expect(await run(['backup', join(home, 'copy')])).toMatchObject(refusal);
});

test('commands use and report the default data folder if its own server or no server is running', async () => {
  const home = tempFolder();
  const { server } = await startProgram({ ...ON_SQLITE, TOWLINE_DATA_DIR: join(home, 'towline') });
  expect(await shellBeside(server, home).run(ADD)).toMatchObject({ code: 0, stderr: expect.stringContaining(home) });

  await server.stop();
  const fresh = shellBeside(server);
  expect((await fresh.run(['token', 'create', 'bob'])).stderr).toContain('There is no database');
  expect(readdirSync(fresh.home)).toEqual([]);
  expect(await fresh.run(ADD)).toMatchObject({ code: 0, stderr: expect.stringContaining('Created a new database') });
});

test("without SQLite's native module, the program prints the fix in one line and creates no database", async () => {
  const root = tempFolder();
  const sqlite = realpathSync(join(dirname(PROGRAM), '../node_modules/better-sqlite3'));
  cpSync(dirname(PROGRAM), join(root, 'dist'), { recursive: true });
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }');
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(join(sqlite, '../bindings'), join(root, 'node_modules/bindings'));
  for (const part of ['package.json', 'lib'])
    cpSync(join(sqlite, part), join(root, 'node_modules/better-sqlite3', part), { recursive: true });

  const server = new Program({ ...ON_SQLITE, TOWLINE_PORT: '0' }, join(root, 'dist/towline.cjs'));
  for (const args of [['serve'], ADD])
    expect(await server.command(args, { input: PASSWORD })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^The SQLite native module .*npm rebuild.*\n$/),
    });
  expect(existsSync(join(server.dataDir, 'towline.db'))).toBe(false);
});
