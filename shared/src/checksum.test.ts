import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { readChecksumField, readChecksums } from './checksum.ts';

const digest = (algorithm, encoding = 'hex') => createHash(algorithm).update('towline').digest(encoding);
const HEX = digest('sha256');
const grouped = (size, separator) => HEX.match(new RegExp(`.{${size}}`, 'g')).join(separator);

test.for(
  Object.entries({
    bare: [` ${HEX.toUpperCase()}\n`, null],
    docker: [`sha256:${HEX}`, null],
    aria2: [`sha-256=${HEX}`, null],
    'reads a labelled checksum copied from a web page': [`SHA-256 checksum:\u00a0${HEX}.`, null],
    sha256sum: [`${HEX}  my md5 file.iso`, 'my md5 file.iso'],
    'reads sha256sum output for a pipe': [`${HEX}  -`, null],
    'reads sha256sum output in binary mode': [`${HEX} *./a.iso`, 'a.iso'],
    BSD: [`SHA256 (a (1).iso) = ${HEX}`, 'a (1).iso'],
    OpenSSL: [`SHA2-256(a.iso)= ${HEX}`, 'a.iso'],
    'reads a file name that contains quotes': [`${HEX}  say "hi" 12".iso`, 'say "hi" 12".iso'],
    'reads a quoted file name': [`${HEX} "my file.iso"`, 'my file.iso'],
    'reads a quoted file name before the checksum': [`"my file.iso": "${HEX}",`, 'my file.iso'],
    'reads a quoted file name in BSD format': [`SHA256 ("a.iso") = ${HEX}`, 'a.iso'],
    CSV: [`"SHA256","${HEX}","a ""b"".iso"`, 'a "b".iso'],
    'reads a JSON field': [`"sha256": "${HEX}",`, null],
    'reads GNU escapes in a file name': [`\\${HEX}  a\\\\n\\nb.iso`, 'a/n\nb.iso'],
    'reads GNU escapes in --tag format': [`\\SHA256 (a\\\\b.iso) = ${HEX}`, 'a/b.iso'],
    'reads a file name before the checksum': [`a.iso: ${HEX}`, 'a.iso'],
    'reads a checksum from a shasum command': [`echo "${HEX} *a.iso" | shasum -a 256 --check`, 'a.iso'],
    certutil: [
      `SHA256 hash of a.iso:\r\n${grouped(2, ' ')}\r\nCertUtil: -hashfile command completed successfully.`,
      null,
    ],
    PowerShell: [
      `\r\nAlgorithm  Hash  Path\r\n---------  ----  ----\r\nSHA256     ${HEX.toUpperCase()}    C:\\dl\\a.iso\r\n`,
      'C:/dl/a.iso',
    ],
    'reads hex pairs that are wrapped over two lines': [
      `SHA256:\n${grouped(2, ' ').replace(/(?<=^.{47}) /, '\n')}`,
      null,
    ],
    'reads hex groups after a label': [`Checksum: ${grouped(8, ' ')}`, null],
    'reads a checksum on the line after a link': [`SHA256: https://example.com/a.iso\n${HEX}`, null],
    colons: [grouped(2, ':'), null],
    'reads groups of eight hex digits': [grouped(8, ' '), null],
    'reads a Subresource Integrity value': [`sha256-${digest('sha256', 'base64')}`, null],
    signed: [
      `-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n# a.iso: 12 bytes\n${HEX}  a.iso\n-----BEGIN PGP SIGNATURE-----\n${'A'.repeat(43)}=\n`,
      'a.iso',
    ],
  }),
)('a SHA-256 checksum and its file name are read from this format: %s', ([, [text, file]]) => {
  expect(readChecksums(text)).toEqual([{ algorithm: 'sha256', hex: HEX, file }]);
});

test.for(['md5', 'sha1', 'sha512'])('%s is recognized by its length, in hex and in Base64', (algorithm) => {
  for (const encoding of ['hex', 'base64'])
    expect(readChecksums(digest(algorithm, encoding))).toEqual([{ algorithm, hex: digest(algorithm), file: null }]);
});

test.for([
  ['abc', /No checksum was found/],
  [HEX.slice(1), /63 hex digits/],
  [digest('sha384'), /96 hex digits/],
  [`sha256:${HEX.slice(0, 32)}`, /labelled sha256.*MD5/],
  [`SHA3-256(a)= ${HEX}`, /SHA3-256 is not supported/],
  [`blake3:${HEX}`, /blake3 is not supported/],
])('the checksum %s is rejected with a reason', ([text, reason]) => {
  expect(() => readChecksums(text)).toThrow(reason);
});

test.for(['md5', 'sha1', 'sha256'])(
  'two %s checksums in digit pairs on consecutive lines are read as two checksums',
  (algorithm) => {
    const line = digest(algorithm).match(/../g).join(' ');
    expect(readChecksums(`${line}\n${line}`)).toMatchObject([{ algorithm }, { algorithm }]);
  },
);

test('a link in the checksum field is read as a link, even if it contains a hash', () => {
  expect(readChecksumField(` https://example.com/${HEX}/SHA256SUMS`)).toEqual(
    new URL(`https://example.com/${HEX}/SHA256SUMS`),
  );
});

test.for(['sha512:', 'SHA-256=', 'md5: '])('a link after the label %j is read as a link', (label) => {
  const link = `https://example.com/${HEX}/a.sum`;
  expect(readChecksumField(`${label}${link}`)).toEqual(new URL(link));
});

test('a link labelled with an unsupported algorithm is rejected', () => {
  expect(() => readChecksumField('blake2b:https://example.com/B2SUMS')).toThrow('blake2b is not supported');
});

function wrapLikeGpg(algorithm, size, each, indent = '      ') {
  const groups = digest(algorithm)
    .toUpperCase()
    .match(new RegExp(`.{${size}}`, 'g'));
  return groups.map((group, index) => (index === 0 ? '' : index % each ? ' ' : `\n${indent}`) + group).join('');
}

describe('gpg --print-md', () => {
  const kinds = Object.entries({ md5: 2, sha1: 4, sha256: 8, sha512: 8 });
  const heads = {
    'a b.tgz: ': 'a b.tgz',
    'my sha256 tool.zip: ': 'my sha256 tool.zip',
    'md5-tool.tgz: \n': 'md5-tool.tgz',
    [`${HEX}.tgz:\r\n`]: `${HEX}.tgz`,
    '': null,
  };

  test.for(kinds)('a %s checksum is read wherever its lines are wrapped', ([algorithm, size]) => {
    for (const [head, file] of Object.entries(heads))
      for (let each = 1; each <= 16; each += 1)
        for (const indent of ['', ' ', '\t\t'])
          expect(readChecksums(head + wrapLikeGpg(algorithm, size, each, indent))).toEqual([
            { algorithm, hex: digest(algorithm), file },
          ]);
  });

  test.for(['a.tgz: ', 'a.tgz: \n'])(
    '--print-mds output with the prefix %j yields only the supported algorithms',
    (head) => {
      const all = [...kinds, ['ripemd160', 4], ['sha224', 8], ['sha384', 8]];
      const text = all.map(
        ([name, size]) => `${head}${name.toUpperCase().replace('IPE', '')} = ${wrapLikeGpg(name, size, 8)}`,
      );
      expect(readChecksums(text.join('\n'))).toEqual(
        kinds.map(([algorithm]) => ({ algorithm, hex: digest(algorithm), file: 'a.tgz' })),
      );
    },
  );

  test('each wrapped checksum is matched to its file, and its first line is not mistaken for a shorter checksum', () => {
    const text = `a: ${wrapLikeGpg('sha512', 8, 4)}\n\nb: ${wrapLikeGpg('sha256', 8, 4)}\nc: ${wrapLikeGpg('sha384', 8, 8)}`;
    expect(readChecksums(text)).toMatchObject([
      { algorithm: 'sha512', file: 'a' },
      { algorithm: 'sha256', file: 'b' },
    ]);
  });
});
