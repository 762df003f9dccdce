import { expect, test } from 'vitest';
import { checksumsFor, fetchChecksumList } from './checksums.ts';

function listOf(bytes) {
  const reading = { file: { size: bytes.length }, body: [bytes], close: () => {} };
  return fetchChecksumList({ open: async () => reading }, new AbortController().signal);
}

test('a Windows-1252 checksum list matches ASCII names, and reports its encoding as the reason for other names', async () => {
  const list = await listOf(Buffer.from(`${'1'.repeat(32)}  a.iso\n${'2'.repeat(32)}  café.iso\n`, 'latin1'));
  expect(await checksumsFor(list, ['a.iso'], '/a.iso')).toMatchObject([{ hex: '1'.repeat(32) }]);
  await expect(checksumsFor(list, ['café.iso'], '/café.iso')).rejects.toThrow('not in UTF-8');
});

test('a UTF-16 checksum list without a byte order mark is rejected with an error that names the cause', async () => {
  await expect(listOf(Buffer.from(`${'1'.repeat(32)}  a.iso`, 'utf16le'))).rejects.toThrow('byte order mark');
});
