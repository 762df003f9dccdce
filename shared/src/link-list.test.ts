import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLinkList, withDefaults } from './link-list.ts';

const A = 'https://example.com/a.zip';
const B = 'https://example.com/b.zip';

test.for([
  `- ${A}`,
  `•\t${A}`,
  `12) ${A}`,
  `- [ ] ${A} # later`,
  `${A} - the installer`,
  `${A} (2 GB)`,
  `${A}.`,
  `${A} the installer, 2.5 GB`,
  `${A} [see notes.txt]`,
  `"${A}";;`,
  `Installer: ${A}`,
  `Installer\t${A}\t2 GB`,
  `* [${A}](${A} "title"), which is big`,
  `wget ${A}`,
  `- curl 8.0: ${A}`,
  `wget 1.21: ${A}`,
  `wget - the manual: ${A}`,
  `\`wget ${A}\`\n# next`,
  `\`\`\`wget ${A}\`\`\``,
  `${A} - see notes.txt`,
  `URL\r\n\r\n# comment\r\n// comment\r\n${A}\r\n---\r\n`,
])('exactly one link is read from %j', (text) => {
  expect(readLinkList(text)).toMatchObject({ requests: [{ url: A }], problems: [] });
});

test.for([
  ['/get?id=4 the minutes', '/get?id=4'],
  ['/get?id=abc (2 GB)', '/get?id=abc'],
  ['/files/7 last quarter', '/files/7'],
  ['/latest, the big one', '/latest'],
  ['/latest <- this', '/latest'],
  ['/latest  the installer', '/latest'],
  ['/my report.pdf for Ann', '/my%20report.pdf'],
  ['/My Files/latest', '/My%20Files/latest'],
  ['/get?who=Ann Lee&id=4', '/get?who=Ann%20Lee&id=4'],
  ['/Song (live)', '/Song%20(live)'],
  ['/latest (2 GB)', '/latest'],
  ['/latest - the installer', '/latest'],
  ['/latest # see notes.txt', '/latest'],
  ['/Artist - Title.mp3', null],
  ['/01 - Intro.mp3 (3 MB)', null],
  ['/Track #1.mp3', null],
  ['/get?who=Ann Lee', null],
  ['/annual report', null],
  ['/get?id=4 minutes.pdf', null],
  [`/a.zip ${'a'.repeat(32)}`, null],
])('the line ending in %j yields the path %j, where null means that the line is rejected', ([typed, path]) => {
  const { requests, problems } = readLinkList(`https://example.com${typed}`);
  expect(requests).toEqual(path ? [{ url: `https://example.com${path}` }] : []);
  expect(problems).toMatchObject(path ? [] : [{ message: expect.stringContaining('text after the link') }]);
});

test.for([
  [`${A}\n\n${A}`, 3, 'duplicate of line 1'],
  [`#1 ${A}`, 1, 'comment'],
  [`${A}\t${'a'.repeat(32)}`, 1, 'checksum on this line is ignored'],
  [`${A} for Ann`, 1, 'ignored as a comment'],
  ['https://example.com/a b.zip', 1, 'spaces'],
  ['https://example.com/Artist - Title', 1, 'ignored as a comment'],
  [`${A} # or ${B}`, 1, 'Another link'],
  [`wget -P /tmp ${A}`, 1, 'folder in this command is ignored'],
  [`March\nurl,note\n${A},x`, 1, 'title'],
  [`name,url\na,${A}\n# b,${B}`, 3, 'its link is used'],
  [`url,note\n${A},"\n${B},"`, 2, 'in another cell'],
  [`title,url,download_url\nA,${B},${A}`, 1, 'column "download_url". Not used: "url"'],
  [`link,pdf\n${A},${B}\n${B},${A}`, 2, 'under "pdf"'],
  [`url,etag\n${A},${'a'.repeat(32)}`, 2, 'under "etag"'],
  [`n,url\n1,${A}\nTotal,`, 3, 'total'],
  [`url,note\n#${A},x`, 2, 'comment'],
  [`run,fastq_ftp,sra_ftp\n1,${A},${B}`, 1, 'column "fastq_ftp". Not used: "sra_ftp"'],
])('the list %j gets a note about what was ignored or assumed', ([text, line, words]) => {
  expect(readLinkList(text)).toMatchObject({
    problems: [],
    notes: [{ line, message: expect.stringContaining(words) }],
  });
});

test("two links without a separator are rejected, but a link inside another link's path or query is accepted", () => {
  const lines = [
    'https://a.test/x.ziphttps://a.test/y.zip',
    'https://a.test/2020/https://b.test/y',
    'https://a.test/?u=v1.2https://b.test',
  ];
  expect(readLinkList(lines.join('\n')).problems).toMatchObject([
    { line: 1, message: expect.stringContaining('more than one link') },
  ]);
});

test('spaces and parentheses that are part of a link are kept', () => {
  const { requests } = readLinkList(
    'https://example.com/my report v1.2 (final).pdf\n[x](https://example.com/a_(b).zip)',
  );
  expect(requests.map(({ url }) => url)).toEqual([
    'https://example.com/my%20report%20v1.2%20(final).pdf',
    'https://example.com/a_(b).zip',
  ]);
});

test("aria2's input format is read, including mirrors and options", () => {
  const text = `${A}\t${B}\n  out=sub/one.zip\n\tdir=isos\n  # why\n  checksum=md5=${'a'.repeat(32)}\n  header=X-Key: a=b\n  split=4\n${B}\n`;
  expect(readLinkList(text).requests).toEqual([
    {
      url: A,
      mirrors: [B],
      name: 'one.zip',
      folder: 'isos/sub',
      checksum: `md5=${'a'.repeat(32)}`,
      headers: { 'X-Key': 'a=b' },
    },
    { url: B },
  ]);
});

test.for([`#${B}`, '# example.com/b.zip', `// old: ${B}`])(
  'the options below the commented-out link %j are ignored, with a note for each line',
  (comment) => {
    const list = readLinkList(
      `${A}\n # see ${B}\n#header=Referer: ${B}\n out=a.zip\n${comment}\n out=b.zip\n header=K: x`,
    );
    expect(list.requests).toEqual([{ url: A, name: 'a.zip' }]);
    expect(list.notes.map(({ line }) => line)).toEqual([2, 3, 5, 6, 7]);
  },
);

test("a spreadsheet's columns are found by its header, and are not guessed without a header", () => {
  const sheet = `sep=;\nMy downloads\n;\nNote;URL;Folder\n"a; b";${A};isos\n;${B};`;
  expect(readLinkList(sheet)).toMatchObject({ requests: [{ url: A, folder: 'isos' }, { url: B }], problems: [] });
  expect(readLinkList(`${A},2 GB`).problems).toMatchObject([{ message: expect.stringContaining('header row') }]);
  expect(readLinkList(`\`\`\`text\n${A};jsessionid=1\n\`\`\``)).toMatchObject({
    requests: [{ url: `${A};jsessionid=1` }],
    problems: [],
  });
});

test('a multi-line curl command is read, and a repeated link is counted and dropped', () => {
  const list = readLinkList(`curl '${A}' \\\n  -H 'a: 1' ;\n${B}\n<${B}>`);
  expect(list).toMatchObject({ requests: [{ url: A, headers: { a: '1' } }, { url: B }], repeats: 1, problems: [] });
});

test('each invalid line is reported with its number and reason', () => {
  const lines = [
    'out=x',
    'Things to get',
    `${A} ${B}`,
    `${A} b.zip`,
    'gopher://example.com/a',
    A,
    ' dir=../up',
    B,
    ' pause=true',
    `${A}?fine`,
  ];
  const { requests, problems } = readLinkList(lines.join('\n'));
  expect(requests).toEqual([{ url: `${A}?fine` }]);
  const reasons = {
    1: 'must follow a link',
    2: 'not a link',
    3: 'more than one link',
    4: 'text after the link',
    5: 'http://',
    7: '".." cannot',
    9: '"pause=" is not',
  };
  expect(problems).toMatchObject(
    Object.entries(reasons).map(([line, reason]) => ({ line: Number(line), message: expect.stringContaining(reason) })),
  );
});

test('a list with more than 10,000 links is rejected entirely', () => {
  expect(() => readLinkList(`${A}\n`.repeat(10_001))).toThrow('at most 10,000 links, but this list has 10,001');
});

test('random text never throws and yields only valid links', () => {
  const part = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.constantFrom(A, 'curl ', ' -u ', ' -H ', '\n', ' out=', ' http-user=', '"', "'", '\\', '(', '\ud800'),
  );
  const yieldsOnlyLinks = (parts) => readLinkList(parts.join('')).requests.every(({ url }) => /^https?:\/\//.test(url));
  fc.assert(fc.property(fc.array(part, { maxLength: 12, size: 'max' }), yieldsOnlyLinks), { seed: 1, numRuns: 3000 });
});

test('defaults apply to each request, and list-wide headers are rejected if the links are on different sites', () => {
  expect(withDefaults([{ url: A, folder: 'b' }], { folder: 'a', headers: { k: 'v' } })).toEqual([
    { url: A, folder: 'a/b', headers: { k: 'v' } },
  ]);
  expect(() => withDefaults([{ url: A }, { url: 'https://other.test/' }], { headers: { k: 'v' } })).toThrow(
    'different sites',
  );
});
