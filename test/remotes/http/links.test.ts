import { expect } from 'vitest';
import { inTurn, SMALL, serving, sourceCases, visitedTimes } from '../../support/site-cases.ts';

const HTML = { 'content-type': 'text/html; charset=utf-8' };
const PAGE = Buffer.from('\ufeff\n<!-- v3 -->\n<!DOCTYPE html><html><body>Please sign in</body></html>');
const needs = (isAllowed) => (visit) => (isAllowed(visit) ? visit.file(SMALL) : visit.reply(403));
const refusal = (status, visits, permanent) => ({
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
const waitsASecond = (headers) => ({
  endToEnd: true,
  fastClock: true,
  site: inTurn((visit) => visit.reply(503, headers), serving(SMALL)),
  check: ({ visits }) => expect(visits[1].at - visits[0].at).toBeGreaterThanOrEqual(1000),
});

sourceCases({
  'one plain GET, with the query as it was signed': {
    path: '/file.bin?sig=a%2Bb%2f&empty=&x=1+2',
    check: ({ visits }) =>
      expect(visits.map(({ request, path, headers }) => [request.method, path, headers.range])).toEqual([
        ['GET', '/file.bin?sig=a%2Bb%2f&empty=&x=1+2', undefined],
      ]),
  },
  'a link in angle brackets, without its scheme': { endToEnd: true, link: (site) => ` <${site.host}/file.bin>\r\n` },
  'a login in the link': {
    endToEnd: true,
    link: (site) => `http://j%C3%BCrgen:p%3Aw%25@${site.host}/file.bin`,
    site: needs(({ headers }) => headers.authorization === `Basic ${Buffer.from('jürgen:p:w%').toString('base64')}`),
    check: (site, { url }) => expect(url).toBe(`${site.url}/file.bin`),
  },
  "a browser's headers, without those that would break the download": {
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
    site: needs(
      ({ headers, site }) =>
        headers['user-agent'] === 'Mine' && !headers['if-none-match'] && headers.host === site.host,
    ),
  },
  'a hundred kilobytes of headers': { site: serving(SMALL, { 'x-policy': 'p'.repeat(100_000) }) },
  'early hints': {
    site: (visit) => visit.response.writeEarlyHints({ link: '</a.css>; rel=preload' }, () => visit.file(SMALL)),
  },
  'no length': { site: (visit) => visit.file(SMALL, { chunked: true }) },
  'something other than HTTP': { site: (visit) => visit.raw('SSH-2.0-OpenSSH\r\n'), fails: 'bad_response' },

  'cookies last through redirects, beside those that were given': {
    request: { headers: { Cookie: 'mine=1; step=0' } },
    site: inTurn(
      (visit) => visit.redirect('/b', { 'set-cookie': ['step=1', 'other=2; Path=/elsewhere'] }),
      (visit) => visit.reply(307, { location: '/file.bin' }),
      needs(({ headers }) => headers.cookie === 'mine=1; step=1'),
    ),
  },
  'nothing that was given goes to another site, and all of it on the way back': {
    endToEnd: true,
    link: (site) => `http://ann:secret@${site.host}/start`,
    request: { headers: { 'X-Api-Key': 'key', Cookie: 'id=7' } },
    site: inTurn((visit) => visit.redirect(`${visit.site.elsewhere.url}/${visit.site.port}`), serving(SMALL)),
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
  'twenty redirects': { site: (visit) => (visit.number > 20 ? visit.file(SMALL) : visit.redirect('/file.bin')) },
  'endless redirects': {
    site: (visit) => visit.redirect('/again'),
    fails: 'too_many_redirects',
    check: visitedTimes(21),
  },
  'a redirect to a file of the server': {
    site: (visit) => visit.redirect('file:///etc/hostname'),
    fails: 'bad_response',
  },
  'a redirect to nowhere': refusal(302, 1, true),

  'a Nextcloud share': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: needs(({ path }) => path.endsWith('/download')),
    as: 'download',
    check: visitedTimes(1),
  },
  'a link that only looks like a share': {
    path: '/s/Ab3dEf6hIj9kLm2',
    site: inTurn((visit) => visit.reply(404), serving(SMALL)),
    as: 'Ab3dEf6hIj9kLm2',
  },

  'a login page': {
    endToEnd: true,
    path: '/get?id=3',
    site: serving(PAGE, HTML),
    fails: 'web_page',
    check: visitedTimes(1),
  },
  'a login page that claims to be a zip': {
    path: '/a.zip',
    site: serving(PAGE, { 'content-type': 'application/zip' }),
    fails: 'web_page',
  },
  'an error in bare words': { path: '/a.iso', site: serving(Buffer.from('Link expired.'), HTML), fails: 'web_page' },
  'a page that leads to a login page': {
    path: '/a.html',
    site: inTurn((visit) => visit.redirect('/login.html'), serving(PAGE, HTML)),
    fails: 'web_page',
  },
  'a page, saved anyway': {
    endToEnd: true,
    path: '/get',
    request: { allowWebPage: true },
    site: serving(PAGE, HTML),
    saves: PAGE,
    as: 'get.html',
  },
  'a page that was asked for': { path: '/manual.html', site: serving(PAGE, HTML), saves: PAGE, as: 'manual.html' },
  'a page that is sent as an attachment': {
    site: serving(PAGE, { ...HTML, 'content-disposition': 'attachment; filename=report.xls' }),
    saves: PAGE,
    as: 'report.xls',
  },
  'a file that a script labels as a page': { site: serving(SMALL, HTML) },

  'not found': refusal(404, 1, true),
  'a refused login': refusal(401, 1, true),
  'no content': refusal(204, 1, true),
  'a server error, until the budget is spent': refusal(502, 4, false),
  'too many requests': refusal(429, 4, false),
  'Retry-After in seconds': waitsASecond({ 'retry-after': '1' }),
  "Retry-After as a date, by the site's own clock": waitsASecond({
    date: 'Sat, 01 Jan 2000 00:00:00 GMT',
    'retry-after': 'Sat, 01 Jan 2000 00:00:01 GMT',
  }),
  'Retry-After as nonsense': {
    endToEnd: true,
    site: inTurn((visit) => visit.reply(503, { 'retry-after': 'soon 2099' }), serving(SMALL)),
  },
  'no answer': {
    endToEnd: true,
    settings: { TOWLINE_STALL_TIMEOUT: '200ms' },
    site: inTurn(() => {}, serving(SMALL)),
    check: visitedTimes(2),
  },
});
