import { expect } from 'vitest';
import { KiB } from '../../support/bytes.ts';
import { BIG, inSequence, SMALL, serving, sourceCases, visitedTimes } from '../../support/site-cases.ts';

const HTML = { 'content-type': 'text/html' };
const page = (head) => `<!doctype html><html><head>${head}</head><body>Your download starts soon.`;
const tag = (content) => `<META HTTP-EQUIV=Refresh content="${content}">`;
const says =
  (text, headers = HTML) =>
  (visit) =>
    visit.reply(200, headers, text);
const waitingPageCase = (answer, rest) => ({
  path: '/get/tool',
  site: (visit) => (visit.path.startsWith('/files/') ? visit.file(SMALL) : answer(visit)),
  as: 'tool.zip',
  ...rest,
});
const errorTextCase = (path, text, quoted, headers = {}) => ({
  path,
  site: says(text, headers),
  fails: 'web_page',
  says: quoted,
});
const savedTextCase = (name, text, rest) => ({
  path: `/${name}`,
  site: says(text, {}),
  saves: Buffer.from(text),
  as: name,
  ...rest,
});
const SIGNED = "/file.bin?name=UTF-8''a%27b.pdf&sig=k9";
const needsSigned = (visit) => (visit.path === SIGNED ? visit.file(SMALL) : visit.reply(403));
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;

/** Serves a share with the password `p@ss` in the same way as Nextcloud. */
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
  'follows a Refresh header': {
    endToEnd: true,
    ...waitingPageCase(says('Starting soon', { refresh: '0; url=/files/tool.zip', 'content-type': 'text/plain' })),
  },
  'follows a refresh tag after its delay, with the page as referrer': waitingPageCase(
    says(page(tag("0.3;URL='../files/tool.zip?a=1&amp;b=2'"))),
    {
      check({ url, visits: [first, second] }) {
        expect([second.path, second.headers.referer]).toEqual(['/files/tool.zip?a=1&b=2', `${url}/get/tool`]);
        expect(second.at - first.at).toBeGreaterThanOrEqual(300);
      },
    },
  ),
  'follows a refresh tag that is far down the page, in noscript, and without "url="': waitingPageCase(
    says(page(`${' '.repeat(100 * KiB)}<noscript>${tag('0, /files/tool.zip')}</noscript>`)),
  ),
  'follows a waiting page whose name ends in .html': waitingPageCase(says(page(tag('0;url=/files/tool.zip'))), {
    path: '/download.html',
  }),
  'follows a waiting page that is named like the file': waitingPageCase(says(page(tag('0;url=/files/?id=7'))), {
    path: '/tool.zip',
  }),
  'follows a page that reloads until the file is ready': {
    site: inSequence(says(page(tag('0'))), says(page(tag('0'))), serving(SMALL)),
  },
  'a resumed download goes through the waiting page again': {
    endToEnd: true,
    ...waitingPageCase(null, {
      site: (visit) =>
        visit.path === '/get/tool'
          ? says(page(tag('0;url=/tool.zip')))(visit)
          : visit.file(BIG, { fault: visit.number === 2 && { at: 900 * KiB, kind: 'cut' } }),
      saves: BIG,
      check: ({ visits }) => expect(visits[3].from).toBe(896 * KiB),
    }),
  },
  'fails on a page that reloads forever': { site: says(page(tag('0'))), fails: 'web_page', check: visitedTimes(6) },
  'does not follow a login page that refreshes when its session expires': {
    site: says(page(tag('900;url=/files/a.zip'))),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'ignores refresh tags that are in a comment or point to JavaScript': {
    site: says(page(`<!-- ${tag('0;url=/a')} -->${tag('0;url=javascript:go()')}`)),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'fails if a refresh leads to a login page': {
    site: inSequence(says(page(tag('0;url=/login.html'))), says(page(''))),
    fails: 'web_page',
  },
  'saves a file whose Refresh header points to a thank-you page': {
    site: serving(SMALL, { refresh: '0;url=/thanks' }),
    check: visitedTimes(1),
  },
  'saves a requested page even if it refreshes to another page': savedTextCase(
    'old.html',
    page(tag('0;url=/new.html')),
    {
      site: says(page(tag('0;url=/new.html'))),
    },
  ),

  'follows a Refresh header on a short text without tags': waitingPageCase(
    says('Your download starts soon.', { ...HTML, refresh: '0;url=/files/tool.zip' }),
  ),
  'follows a refresh tag after leading text, relative to the base tag': waitingPageCase(
    says(`Soon.<base href="/files/">${tag('0;url=tool.zip')}`),
  ),
  'follows an .html page that refreshes to a PHP script': waitingPageCase(
    says(page(tag('0;url=/files/tool.zip.php?id=1'))),
    {
      path: '/download.html',
      as: 'tool.zip.php',
    },
  ),
  'saves a long text whose Refresh header points to a thank-you page': savedTextCase('export', 'a,b\n'.repeat(9000), {
    site: says('a,b\n'.repeat(9000), { refresh: '0;url=/thanks' }),
  }),
  'saves a text file that refreshes itself': savedTextCase('status.json', '{}', {
    site: says('{}', { 'content-type': 'text/plain', refresh: '5' }),
  }),
  'fails without hanging on a page with a huge number and many unclosed tags': {
    site: says(page(`${'<b>'.repeat(40_000)}${'</i>'.repeat(20_000)}${tag(`${'1'.repeat(50_000)}x`)}`)),
    fails: 'web_page',
  },
  'does not send the query of a waiting page to another site': {
    path: '/get?token=secret',
    site: inSequence(says(page(tag('0;url=/go'))), (visit) => visit.redirect(`${visit.site.elsewhere.url}/file.bin`)),
    elsewhere: serving(SMALL),
    check: ({ url, elsewhere }) => expect(elsewhere.visits[0].headers.referer).toBe(`${url}/`),
  },

  'preserves apostrophes in a signed query': {
    endToEnd: true,
    path: SIGNED,
    site: needsSigned,
    check: (site, { url }) => expect(url).toBe(site.url + SIGNED),
  },
  'preserves apostrophes in a signed query if the link has a login': {
    link: (site) => `http://a:b@${site.host}${SIGNED}#top`,
    site: needsSigned,
  },
  'preserves a signed query in a redirect': { site: inSequence((visit) => visit.redirect(SIGNED), needsSigned) },
  'sends only harmless headers to another site after a redirect': {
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
  'the default User-Agent is only Towline and its version': {
    endToEnd: true,
    check: ({ visits }) => expect(visits[0].headers['user-agent']).toMatch(/^Towline\/\d+\.\d+\.\d+$/),
  },

  'rejects a two-word text served as a zip': {
    endToEnd: true,
    ...errorTextCase('/a.zip', 'slow down\n', /a short text instead of a \.zip file: "slow down"/),
  },
  'rejects a JSON error served as a PDF, and redacts its signed link': errorTextCase(
    '/a.PDF',
    '{"error":"expired","url":"/a?sig=secret"}',
    /"\{"error":"expired","url":"\/a\?…"/,
  ),
  'rejects an XML error served as an attachment': errorTextCase(
    '/get',
    '<Error>Zugriff \xfcbel</Error>',
    /instead of a \.gz file/,
    {
      'content-disposition': 'attachment; filename=a.tar.gz',
    },
  ),
  'rejects a Git LFS pointer regardless of its name': errorTextCase('/data.csv', POINTER, /Git LFS pointer/),
  'rejects a single word served as a zip': {
    path: '/a.zip',
    site: (visit) => visit.reply(200, {}, 'denied'),
    fails: 'web_page',
  },
  'rejects a single word served as a static zip file': {
    path: '/a.zip',
    site: (visit) => visit.file(Buffer.from('Unauthorized')),
    fails: 'web_page',
  },
  'saves a short text if allowWebPage is set': savedTextCase('a.zip', 'slow down', { request: { allowWebPage: true } }),
  'saves a short text if the user names it as a text file': {
    endToEnd: true,
    ...savedTextCase('a.zip', 'slow down', { request: { name: 'a.txt' }, as: 'a.txt' }),
  },
  'rejects a short text if the name that the user chose has no extension': {
    endToEnd: true,
    ...errorTextCase('/a.zip', 'slow down', /instead of a \.zip/),
    request: { name: 'backup' },
  },
  'saves a short text that Content-Disposition names as a CSV file': savedTextCase('export.exe', 'a,b', {
    site: says('a,b', { 'content-disposition': 'attachment; filename=a.csv' }),
    as: 'a.csv',
  }),
  'saves a short text whose extension is a text format': savedTextCase('status.json', '{"error":null}'),
  'saves a PDF that contains only text': savedTextCase('a.pdf', '%PDF-1.1\n1 0 obj<<>>endobj\n%%EOF\n'),
  'saves an archive that starts with text': savedTextCase('a.zip', `${'#!/bin/sh\n'.repeat(100)}PK\x03\x04`),

  'uses the original link if it looks like a share but its download URL is forbidden': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: (visit) => (visit.path.endsWith('/download') ? visit.reply(403) : visit.file(SMALL)),
    as: 'Ab3dEf6hIj9kLm2',
  },
  'downloads a share with a long token': {
    path: `/index.php/s/${'Ab3'.repeat(11)}`,
    site: (visit) => (visit.path.endsWith('/download') ? visit.file(SMALL) : says(page(''))(visit)),
    as: 'download',
  },
  'retries a share whose server is briefly unavailable': {
    endToEnd: true,
    path: '/s/Ab3dEf6hIj9kLm2',
    request: { name: 'report.html' },
    site: inSequence((visit) => visit.reply(502), says(page('')), serving(SMALL)),
    as: 'report.html',
  },
  'a password-protected share asks for the password': {
    path: '/nc/s/my-photos',
    site: lockedShare,
    fails: 'password_needed',
    says: /requires a password/,
  },
  'a share fails with a wrong password': {
    link: (site) => `http://:no@${site.host}/nc/s/my-photos`,
    site: lockedShare,
    fails: 'password_needed',
    says: /rejected the password/,
  },
  'a password-protected share of a folder fails with an explanation': {
    link: (site) => `http://:pw@${site.host}/s/my-photos`,
    site: (visit) =>
      visit.path.includes('webdav') ? says('This is the WebDAV interface.')(visit) : says(page(''))(visit),
    fails: 'bad_response',
    says: /is a shared folder/,
  },
  'downloads a file from a password-protected shared folder': {
    link: (site) => `http://:pw@${site.host}/s/my-photos/download?path=%2F2026&files=file.bin`,
    check: ({ visits }) => expect(visits[0].path).toBe('/public.php/webdav/2026/file.bin'),
  },
  'downloads a share with the correct password': {
    endToEnd: true,
    link: (site) => `http://:p%40ss@${site.host}/nc/s/my-photos`,
    site: lockedShare,
    check: visitedTimes(1),
  },
});
