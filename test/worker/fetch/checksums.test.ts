import { expect } from 'vitest';
import { hashOf, MiB } from '../../support/bytes.ts';
import { BIG, SMALL, siteCases, visitedTimes } from '../../support/site-cases.ts';

const RIGHT = hashOf(SMALL);
const WRONG = hashOf(BIG);
const expectVerified = (_site, transfer) => expect(transfer.verified).toBe(true);
const withChecksumList = (list, rest = {}) => ({
  path: '/amd64/file.bin',
  request: (site) => ({ checksum: `${site.url}/SHA256SUMS` }),
  site: (visit) => visit.file(visit.path === '/SHA256SUMS' ? Buffer.from(list) : SMALL),
  ...rest,
});

siteCases({
  ...Object.fromEntries(
    ['md5', 'sha1', 'sha256', 'sha512'].map((algorithm) => [
      algorithm,
      { request: { checksum: hashOf(SMALL, algorithm) }, check: expectVerified },
    ]),
  ),
  'a download without a checksum is not marked as verified': {
    check: (_site, transfer) => expect(transfer.verified).toBe(false),
  },
  'a checksum mismatch is not retried, and the error shows both hashes': {
    request: { checksum: WRONG },
    fails: 'checksum_mismatch',
    says: new RegExp(`${RIGHT}.*${WRONG}`),
    check: visitedTimes(1),
  },
  'the checksum covers bytes downloaded before an interruption': {
    request: { checksum: hashOf(BIG, 'md5') },
    site: (visit) => visit.file(BIG, { fault: visit.number === 1 && { at: 2.5 * MiB, kind: 'cut' } }),
    saves: BIG,
    check: expectVerified,
  },
  'a pasted checksum list verifies the file': {
    request: { name: 'mine', checksum: `${WRONG}  other.bin\n${RIGHT} *file.bin\n` },
    as: 'mine',
    check: expectVerified,
  },

  'a checksum list given by its link verifies the file': withChecksumList(
    `${WRONG}  file.bin.asc\r\n${RIGHT}  ./file.bin\r\n`,
    { check: expectVerified },
  ),
  'a UTF-16 checksum list saved by PowerShell is read': withChecksumList(
    Buffer.from(`\ufeff${WRONG}  a.bin\r\n${RIGHT.toUpperCase()}  file.bin\r\n`, 'utf16le'),
    { check: expectVerified },
  ),
  'a list with the same name in several folders is matched by folder': withChecksumList(
    `${WRONG}  arm64/file.bin\n${RIGHT}  amd64/file.bin\n`,
    {
      check: expectVerified,
    },
  ),
  'a list with a different hash fails the download': withChecksumList(`${RIGHT}  other.bin\n${WRONG}  file.bin\n`, {
    fails: 'checksum_mismatch',
  }),
  'a list without the file fails the download': withChecksumList(`${RIGHT}  a.bin\n${WRONG}  b.bin\n`, {
    fails: 'checksum_unavailable',
    says: /no checksum for "file\.bin"/,
  }),
  'an ambiguous list fails the download': withChecksumList(`${RIGHT}  a/file.bin\n${WRONG}  b/file.bin\n`, {
    fails: 'checksum_unavailable',
    says: /conflicting checksums/,
  }),
  'a list over the size limit fails the download': withChecksumList(Buffer.alloc(9 * MiB), {
    fails: 'checksum_unavailable',
    says: /8 MiB/,
  }),
  'a missing list fails the download before the file is requested': withChecksumList('', {
    site: (visit) => visit.reply(404),
    fails: 'checksum_unavailable',
    says: /404/,
    check: visitedTimes(1),
  }),
  'a list on another site gets none of the headers': {
    request: (site) => ({ checksum: `${site.elsewhere.url}/sums`, headers: { 'X-Key': 'secret' } }),
    elsewhere: (visit) => visit.file(Buffer.from(RIGHT)),
    check: (site) => expect(site.elsewhere.visits[0].headers['x-key']).toBeUndefined(),
  },
});
