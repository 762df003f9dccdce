import { expect } from 'vitest';
import { inSequence, SMALL, serving, sourceCases, visitedTimes } from '../../support/site-cases.ts';

const HTML = { 'content-type': 'text/html; charset=utf-8' };
const PAGE = Buffer.from('\ufeff\n<!-- v3 -->\n<!DOCTYPE html><html><body>Please sign in</body></html>');
const serveIf = (isAllowed) => (visit) => (isAllowed(visit) ? visit.file(SMALL) : visit.reply(403));
const httpErrorCase = (status, visits, permanent) => ({
  endToEnd: true,
  site: (visit) => visit.reply(status),
  fails: 'http_error',
  check: (site, { error, attempts }) =>
    expect([site.visits.length, attempts, error.httpStatus, error.permanent]).toEqual([
      visits,
      visits,
      status,
      permanent,
    ]),
});
const retryAfterCase = (headers) => ({
  endToEnd: true,
  fastClock: true,
  site: inSequence((visit) => visit.reply(503, headers), serving(SMALL)),
  check: ({ visits }) => expect(visits[1].at - visits[0].at).toBeGreaterThanOrEqual(1000),
});

sourceCases({
  'sends one plain GET and leaves a signed query unchanged': {
    path: '/file.bin?sig=a%2Bb%2f&empty=&x=1+2',
    check: ({ visits }) =>
      expect(visits.map(({ request, path, headers }) => [request.method, path, headers.range])).toEqual([
        ['GET', '/file.bin?sig=a%2Bb%2f&empty=&x=1+2', undefined],
      ]),
  },
  'accepts a link in angle brackets and without a scheme': {
    http1Only: true,
    endToEnd: true,
    link: (site) => ` <${site.host}/file.bin>\r\n`,
  },
  'sends the login from the link and removes it from the stored URL': {
    endToEnd: true,
    link: (site) => `http://j%C3%BCrgen:p%3Aw%25@${site.host}/file.bin`,
    site: serveIf(({ headers }) => headers.authorization === `Basic ${Buffer.from('jürgen:p:w%').toString('base64')}`),
    check: (site, { url }) => expect(url).toBe(`${site.url}/file.bin`),
  },
  'sends pasted browser headers, except those that would break the download': {
    endToEnd: true,
    request: {
      headers: {
        'User-Agent': 'Mine',
        Range: 'bytes=5-9',
        'If-None-Match': '*',
        'Accept-Encoding': 'zstd',
        Host: 'x',
        Connection: 'upgrade',
      },
    },
    site: serveIf(
      ({ headers, site }) =>
        headers['user-agent'] === 'Mine' &&
        !headers['if-none-match'] &&
        (headers.host ?? headers[':authority']) === site.host,
    ),
  },
  // Node's HTTP/2 server cannot send a header of this length.
  'accepts 100 kB of headers': { http1Only: true, site: serving(SMALL, { 'x-policy': 'p'.repeat(100_000) }) },
  'accepts 103 Early Hints': {
    site(visit) {
      visit.response.writeEarlyHints({ link: '</a.css>; rel=preload' });
      visit.file(SMALL);
    },
  },
  'accepts a reply without a length': { site: (visit) => visit.file(SMALL, { chunked: true }) },
  'fails if the reply is not HTTP': {
    http1Only: true,
    site: (visit) => visit.raw('SSH-2.0-OpenSSH\r\n'),
    fails: 'bad_response',
  },

  'keeps cookies across redirects and merges them with the cookies in the request': {
    request: { headers: { Cookie: 'mine=1; step=0' } },
    site: inSequence(
      (visit) => visit.redirect('/b', { 'set-cookie': ['step=1', 'other=2; Path=/elsewhere'] }),
      (visit) => visit.reply(307, { location: '/file.bin' }),
      serveIf(({ headers }) => headers.cookie === 'mine=1; step=1'),
    ),
  },
  'withholds credentials and custom headers from another site, and sends them again after a redirect back': {
    endToEnd: true,
    link: (site) => `http://ann:secret@${site.host}/start`,
    http1Only: true,
    request: { headers: { 'X-Api-Key': 'key', Cookie: 'id=7' } },
    site: inSequence((visit) => visit.redirect(`${visit.site.elsewhere.url}/${visit.site.port}`), serving(SMALL)),
    elsewhere: (visit) => visit.redirect(`http://127.0.0.1:${visit.path.slice(1)}/file.bin`),
    check({ visits, elsewhere }) {
      expect(Object.keys(elsewhere.visits[0].headers).sort()).toEqual([
        'accept',
        'accept-encoding',
        'connection',
        'host',
        'user-agent',
      ]);
      expect(visits[1].headers).toMatchObject({
        'x-api-key': 'key',
        cookie: 'id=7',
        authorization: expect.stringMatching(/^Basic/),
      });
    },
  },
  'follows twenty redirects': {
    site: (visit) => (visit.number > 20 ? visit.file(SMALL) : visit.redirect('/file.bin')),
  },
  'fails on endless redirects': {
    site: (visit) => visit.redirect('/again'),
    fails: 'too_many_redirects',
    check: visitedTimes(21),
  },
  'refuses a redirect to a file: URL': {
    site: (visit) => visit.redirect('file:///etc/hostname'),
    fails: 'bad_response',
  },
  'fails permanently on a redirect without a Location': httpErrorCase(302, 1, true),

  'downloads a Nextcloud share from its download URL': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: serveIf(({ path }) => path.endsWith('/download')),
    as: 'download',
    check: visitedTimes(1),
  },
  'uses the original link if it only looks like a share': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: inSequence((visit) => visit.reply(404), serving(SMALL)),
    as: 'Ab3dEf6hIj9kLm2',
  },

  'rejects a login page': {
    endToEnd: true,
    path: '/get?id=3',
    site: serving(PAGE, HTML),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'rejects a login page that is labelled as a zip': {
    path: '/a.zip',
    site: serving(PAGE, { 'content-type': 'application/zip' }),
    fails: 'web_page',
  },
  'rejects an error text without tags that is labelled as HTML': {
    path: '/a.iso',
    site: serving(Buffer.from('Link expired.'), HTML),
    fails: 'web_page',
  },
  'rejects a requested page that redirects to a login page': {
    path: '/a.html',
    site: inSequence((visit) => visit.redirect('/login.html'), serving(PAGE, HTML)),
    fails: 'web_page',
  },
  'saves a page if allowWebPage is set': {
    endToEnd: true,
    path: '/get',
    request: { allowWebPage: true },
    site: serving(PAGE, HTML),
    saves: PAGE,
    as: 'get.html',
  },
  'saves a page whose link ends in .html': {
    path: '/manual.html',
    site: serving(PAGE, HTML),
    saves: PAGE,
    as: 'manual.html',
  },
  'saves a page that is sent as an attachment': {
    site: serving(PAGE, { ...HTML, 'content-disposition': 'attachment; filename=report.xls' }),
    saves: PAGE,
    as: 'report.xls',
  },
  'saves a binary file that is labelled as HTML': { site: serving(SMALL, HTML) },

  'fails permanently on 404': httpErrorCase(404, 1, true),
  'fails permanently on 401': httpErrorCase(401, 1, true),
  'fails permanently on 204': httpErrorCase(204, 1, true),
  'retries a 502 until the retries are used up': httpErrorCase(502, 4, false),
  'retries a 429 until the retries are used up': httpErrorCase(429, 4, false),
  'obeys Retry-After in seconds': retryAfterCase({ 'retry-after': '1' }),
  'obeys Retry-After as a date, relative to the Date header': retryAfterCase({
    date: 'Sat, 01 Jan 2000 00:00:00 GMT',
    'retry-after': 'Sat, 01 Jan 2000 00:00:01 GMT',
  }),
  'ignores an invalid Retry-After': {
    endToEnd: true,
    site: inSequence((visit) => visit.reply(503, { 'retry-after': 'soon 2099' }), serving(SMALL)),
  },
  'retries if the site does not answer': {
    endToEnd: true,
    settings: { TOWLINE_STALL_TIMEOUT: '200ms' },
    site: inSequence(() => {}, serving(SMALL)),
    check: visitedTimes(2),
  },
});
