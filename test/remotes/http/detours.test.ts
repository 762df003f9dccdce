import { expect } from 'vitest';
import { KiB } from '../../support/bytes.ts';
import { BIG, inTurn, SMALL, serving, sourceCases, visitedTimes } from '../../support/site-cases.ts';

const HTML = { 'content-type': 'text/html' };
const page = (head) => `<!doctype html><html><head>${head}</head><body>Your download starts soon.`;
const tag = (content) => `<META HTTP-EQUIV=Refresh content="${content}">`;
const says =
  (text, headers = HTML) =>
  (visit) =>
    visit.reply(200, headers, text);
const waits = (answer, rest) => ({
  path: '/get/tool',
  site: (visit) => (visit.path.startsWith('/files/') ? visit.file(SMALL) : answer(visit)),
  as: 'tool.zip',
  ...rest,
});
const inPlaceOf = (path, text, quoted, headers = {}) => ({
  path,
  site: says(text, headers),
  fails: 'web_page',
  says: quoted,
});
const isTheFile = (name, text, rest) => ({
  path: `/${name}`,
  site: says(text, {}),
  saves: Buffer.from(text),
  as: name,
  ...rest,
});
const SIGNED = "/file.bin?name=UTF-8''a%27b.pdf&sig=k9";
const needsSigned = (visit) => (visit.path === SIGNED ? visit.file(SMALL) : visit.reply(403));
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;

/** A share with the password `p@ss`, as Nextcloud serves it. */
function lockedShare(visit) {
  if (visit.path === '/nc/public.php/webdav/') {
    const isRight =
      visit.headers.authorization === `Basic ${btoa('my-photos:p@ss')}` && visit.headers['x-requested-with'];
    return isRight
      ? visit.file(SMALL, { headers: { 'content-disposition': 'attachment; filename="file.bin"' } })
      : visit.reply(401);
  }
  return visit.path.includes('/authenticate')
    ? says(page(''))(visit)
    : visit.redirect('/nc/s/my-photos/authenticate/showShare');
}

sourceCases({
  'a Refresh header': {
    endToEnd: true,
    ...waits(says('Starting soon', { refresh: '0; url=/files/tool.zip', 'content-type': 'text/plain' })),
  },
  'a refresh tag, after its delay and with the page as referrer': waits(
    says(page(tag("0.3;URL='../files/tool.zip?a=1&amp;b=2'"))),
    {
      check({ url, visits: [first, second] }) {
        expect([second.path, second.headers.referer]).toEqual(['/files/tool.zip?a=1&b=2', `${url}/get/tool`]);
        expect(second.at - first.at).toBeGreaterThanOrEqual(300);
      },
    },
  ),
  'a refresh tag far down, in noscript, without "url="': waits(
    says(page(`${' '.repeat(100 * KiB)}<noscript>${tag('0, /files/tool.zip')}</noscript>`)),
  ),
  'a waiting page with the name of a page': waits(says(page(tag('0;url=/files/tool.zip'))), { path: '/download.html' }),
  'a waiting page with the name of the file': waits(says(page(tag('0;url=/files/?id=7'))), { path: '/tool.zip' }),
  'a page that reloads until the file is ready': {
    site: inTurn(says(page(tag('0'))), says(page(tag('0'))), serving(SMALL)),
  },
  'a resumed download passes the waiting page again': {
    endToEnd: true,
    ...waits(null, {
      site: (visit) =>
        visit.path === '/get/tool'
          ? says(page(tag('0;url=/tool.zip')))(visit)
          : visit.file(BIG, { fault: visit.number === 2 && { at: 900 * KiB, kind: 'cut' } }),
      saves: BIG,
      check: ({ visits }) => expect(visits[3].from).toBe(896 * KiB),
    }),
  },
  'a page that reloads for ever': { site: says(page(tag('0'))), fails: 'web_page', check: visitedTimes(6) },
  'a login page that refreshes when its session ends': {
    site: says(page(tag('900;url=/files/a.zip'))),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'a refresh tag in a comment, or to a script': {
    site: says(page(`<!-- ${tag('0;url=/a')} -->${tag('0;url=javascript:go()')}`)),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'a refresh to a login page': {
    site: inTurn(says(page(tag('0;url=/login.html'))), says(page(''))),
    fails: 'web_page',
  },
  'a file with a Refresh to a page of thanks': {
    site: serving(SMALL, { refresh: '0;url=/thanks' }),
    check: visitedTimes(1),
  },
  'a page that was asked for, and leads to another': isTheFile('old.html', page(tag('0;url=/new.html')), {
    site: says(page(tag('0;url=/new.html'))),
  }),

  'a Refresh header on a few words without tags': waits(
    says('Your download starts soon.', { ...HTML, refresh: '0;url=/files/tool.zip' }),
  ),
  'a refresh tag after a few words, and a base': waits(says(`Soon.<base href="/files/">${tag('0;url=tool.zip')}`)),
  'a named page that leads to a script': waits(says(page(tag('0;url=/files/tool.zip.php?id=1'))), {
    path: '/download.html',
    as: 'tool.zip.php',
  }),
  'a long text with a Refresh to a page of thanks': isTheFile('export', 'a,b\n'.repeat(9000), {
    site: says('a,b\n'.repeat(9000), { refresh: '0;url=/thanks' }),
  }),
  'a text file that refreshes itself': isTheFile('status.json', '{}', {
    site: says('{}', { 'content-type': 'text/plain', refresh: '5' }),
  }),
  'a page of endless digits and open tags': {
    site: says(page(`${'<b>'.repeat(40_000)}${'</i>'.repeat(20_000)}${tag(`${'1'.repeat(50_000)}x`)}`)),
    fails: 'web_page',
  },
  "another site is not told a waiting page's query": {
    path: '/get?token=secret',
    site: inTurn(says(page(tag('0;url=/go'))), (visit) => visit.redirect(`${visit.site.elsewhere.url}/file.bin`)),
    elsewhere: serving(SMALL),
    check: ({ url, elsewhere }) => expect(elsewhere.visits[0].headers.referer).toBe(`${url}/`),
  },

  'a signed query with apostrophes': {
    endToEnd: true,
    path: SIGNED,
    site: needsSigned,
    check: (site, { url }) => expect(url).toBe(site.url + SIGNED),
  },
  'a signed query with apostrophes, and a login': {
    link: (site) => `http://a:b@${site.host}${SIGNED}#top`,
    site: needsSigned,
  },
  'a redirect to a signed query': { site: inTurn((visit) => visit.redirect(SIGNED), needsSigned) },
  'harmless headers follow a redirect': {
    request: {
      headers: {
        'User-Agent': 'Mine',
        Accept: 'video/*',
        'Accept-Language': 'de',
        Referer: 'https://u:p@shop.test/cart?id=7',
        'X-Key': '1',
      },
    },
    site: (visit) => visit.redirect(`${visit.site.elsewhere.url}/file.bin`),
    elsewhere: serving(SMALL),
    check: ({
      elsewhere: {
        visits: [{ headers }],
      },
    }) =>
      expect([
        headers['user-agent'],
        headers.accept,
        headers['accept-language'],
        headers.referer,
        headers['x-key'],
      ]).toEqual(['Mine', 'video/*', 'de', 'https://shop.test/', undefined]),
  },
  'our own name is plain': {
    endToEnd: true,
    check: ({ visits }) => expect(visits[0].headers['user-agent']).toMatch(/^Towline\/\d+\.\d+\.\d+$/),
  },

  'two words for a zip': {
    endToEnd: true,
    ...inPlaceOf('/a.zip', 'slow down\n', /a short text, not a \.zip file: "slow down"/),
  },
  'a JSON error for a PDF, without its signed link': inPlaceOf(
    '/a.PDF',
    '{"error":"expired","url":"/a?sig=secret"}',
    /"\{"error":"expired","url":"\/a\?…"/,
  ),
  'an XML error as an attachment': inPlaceOf('/get', '<Error>Zugriff \xfcbel</Error>', /not a \.gz file/, {
    'content-disposition': 'attachment; filename=a.tar.gz',
  }),
  'a Git LFS pointer, whatever its name': inPlaceOf('/data.csv', POINTER, /Git LFS pointer/),
  'one word for a zip': { path: '/a.zip', site: (visit) => visit.reply(200, {}, 'denied'), fails: 'web_page' },
  'a stored file of one word': {
    path: '/a.zip',
    site: (visit) => visit.file(Buffer.from('Unauthorized')),
    fails: 'web_page',
  },
  'a short text, saved anyway': isTheFile('a.zip', 'slow down', { request: { allowWebPage: true } }),
  'a short text under a name of my own': {
    endToEnd: true,
    ...isTheFile('a.zip', 'slow down', { request: { name: 'a.txt' }, as: 'a.txt' }),
  },
  'a short text under a name with no format': {
    endToEnd: true,
    ...inPlaceOf('/a.zip', 'slow down', /not a \.zip/),
    request: { name: 'backup' },
  },
  'a short text that a program names': isTheFile('export.exe', 'a,b', {
    site: says('a,b', { 'content-disposition': 'attachment; filename=a.csv' }),
    as: 'a.csv',
  }),
  'a short text that is the file': isTheFile('status.json', '{"error":null}'),
  'a PDF that is all text': isTheFile('a.pdf', '%PDF-1.1\n1 0 obj<<>>endobj\n%%EOF\n'),
  'an archive that only begins as text': isTheFile('a.zip', `${'#!/bin/sh\n'.repeat(100)}PK\x03\x04`),

  'a link that looks like a share, and whose direct form is forbidden': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: (visit) => (visit.path.endsWith('/download') ? visit.reply(403) : visit.file(SMALL)),
    as: 'Ab3dEf6hIj9kLm2',
  },
  'a share with a long token': {
    path: `/index.php/s/${'Ab3'.repeat(11)}`,
    site: (visit) => (visit.path.endsWith('/download') ? visit.file(SMALL) : says(page(''))(visit)),
    as: 'download',
  },
  'a share whose server is busy for a moment': {
    endToEnd: true,
    path: '/s/Ab3dEf6hIj9kLm2',
    request: { name: 'report.html' },
    site: inTurn((visit) => visit.reply(502), says(page('')), serving(SMALL)),
    as: 'report.html',
  },
  'a share with a password asks for it': {
    path: '/nc/s/my-photos',
    site: lockedShare,
    fails: 'password_needed',
    says: /wants the password/,
  },
  'a share with a wrong password': {
    link: (site) => `http://:no@${site.host}/nc/s/my-photos`,
    site: lockedShare,
    fails: 'password_needed',
    says: /for that password/,
  },
  'a shared folder with its password': {
    link: (site) => `http://:pw@${site.host}/s/my-photos`,
    site: (visit) =>
      visit.path.includes('webdav') ? says('This is the WebDAV interface.')(visit) : says(page(''))(visit),
    fails: 'bad_response',
    says: /shares a folder/,
  },
  'a file in a shared folder, with its password': {
    link: (site) => `http://:pw@${site.host}/s/my-photos/download?path=%2F2026&files=file.bin`,
    check: ({ visits }) => expect(visits[0].path).toBe('/public.php/webdav/2026/file.bin'),
  },
  'a share with its password': {
    endToEnd: true,
    link: (site) => `http://:p%40ss@${site.host}/nc/s/my-photos`,
    site: lockedShare,
    check: visitedTimes(1),
  },
});
