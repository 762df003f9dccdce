import { connectionSettingsSchema } from '@towline/shared';
import { expect, test } from 'vitest';
import { fromJson, storageSchemaOf } from './json.ts';
import { storedFeedSchema } from './stored-settings.ts';

const connection = (settings) => fromJson(JSON.stringify(settings), storageSchemaOf(connectionSettingsSchema));

test('a default that was added after a row was stored applies to that row', () => {
  expect(connection({ type: 'sftp', name: 'old', host: 'h', username: 'u', port: 2222 })).toMatchObject({
    port: 2222,
    direct: false,
    legacyAlgorithms: false,
  });
});

test('settings that were stored before a rule became stricter are still read unchanged', () => {
  const stored = { pattern: 'part{01..12}.csv', folder: '.towline-in', owner: '', every: '2y', holidays: ['soon'] };
  expect(fromJson(JSON.stringify(stored), storedFeedSchema)).toMatchObject(stored);
});

test('a stored value of the wrong type is rejected', () => {
  expect(() => connection({ type: 'folder', name: 'old', root: 7 })).toThrow();
});
