// Tests how the links of a directory index or a web page are interpreted. Each case is a small site, and the test
// previews its first page.
import { expect, test } from 'vitest';
import { anchors, numbered, startIndex } from '../../support/indexes.ts';
import { sample } from '../../support/matrix.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';
import { startClient } from '../../support/without-server.ts';

const link = (href, text) => `<a href="${href}">${text}</a>`;
const page = (title, body) => `<html><head><title>${title}</title></head><body>${body}</body></html>`;
const index = (...hrefs) => page('Index of /d', `<pre>${anchors('../', ...hrefs)}</pre>`);
const rows = (...cells) => `<table>${cells.map((cell) => `<tr><td>${cell}</td></tr>`).join('')}</table>`;
const MENU = `<nav>${['home', 'blog', 'about', 'help', 'shop', 'login'].map((name) => link(`/${name}`, name)).join('')}</nav>`;
const FILE = Symbol('a file');
const NOT_AN_INDEX = 'instead of the directory index';

/**
 * `site` maps each path and query to a page, to FILE, to a redirect or to a status. Any other link returns 404.
 * `leftOut` maps each reported path to a part of its reason. `fails` is true if the listing must be reported as
 * incomplete.
 */
const CASES = {
  'a name without an extension, below a menu': {
    site: { '/d/': page('Files', MENU + rows(anchors('tool'), anchors('a.zip'))), '/d/tool': FILE },
    paths: ['a.zip', 'tool'],
  },
  'a name without an extension, behind other words': {
    site: {
      '/d/': page(
        'Get it',
        link('tool', 'For Linux') +
          link('faq', 'Questions') +
          link('/x.zip', 'a') +
          link('/y.zip', 'b') +
          link('/z.zip', 'c'),
      ),
      '/d/tool': FILE,
      '/d/faq': page('Questions', MENU),
    },
    paths: ['tool', 'x.zip', 'y.zip', 'z.zip'],
    leftOut: { faq: 'web page' },
  },
  'folder links without a slash': {
    site: {
      '/d/': index('sub', 'v1.2', 'README'),
      '/d/sub/': index('b.txt'),
      '/d/v1.2': index('/d/v1.2/c.txt'),
      '/d/README': FILE,
    },
    paths: ['README', 'sub/b.txt', 'v1.2/c.txt'],
  },
  'a slash that is only shown': {
    site: {
      '/d/': page('d', `${link('x', 'x/')} ${link('y', 'y')}/`),
      '/d/x/': index('a.txt'),
      '/d/y/': index('b.txt'),
    },
    paths: ['x/a.txt', 'y/b.txt'],
  },
  'a link to the index that lacks its slash': {
    start: '/d',
    site: {
      '/d': page('d', `<base href="/d/">${MENU}${rows(anchors('x/'))}`),
      '/d/x/': page('x', MENU + rows(anchors('a.txt'))),
    },
    paths: ['x/a.txt'],
  },
  'folders that are linked by their index.html': {
    start: '/d/index.html',
    site: { '/d/index.html': page('d', link('x/index.html', 'x')), '/d/x/index.html': page('x', anchors('a.txt')) },
    paths: ['x/a.txt'],
  },
  'folders and files in a query': {
    start: '/d/?dir=top',
    site: {
      '/d/?dir=top': page(
        'top',
        rows(
          link('?dir=', '..'),
          link('?dir=top%2Fx', 'x'),
          link('top/a.txt', 'a.txt') + link('?delete=top/a.txt', 'Delete'),
          link('?dir=top&sort=size', 'size'),
        ),
      ),
      '/d/?dir=top%2Fx': page('x', rows(link('?dir=top', '..'), link('?dir=top/x&file=b.txt', 'b.txt'))),
    },
    paths: ['a.txt', 'x/b.txt'],
  },
  'folders that only a number opens': {
    site: { '/d/': page('Index of /d', rows(link('?id=7', 'Reports'), anchors('a.txt'))) },
    paths: ['a.txt'],
    leftOut: { Reports: 'could not tell' },
  },
  'a folder that only a script opens': {
    site: { '/d/': page('Index of /d', rows(link('javascript:open(7)', 'Reports'), anchors('a.txt'))) },
    paths: ['a.txt'],
    leftOut: { Reports: 'no HTTP or FTP link' },
  },
  'a name with a colon': { site: { '/d/': index('at-12:30.sql') }, paths: ['at-12_30.sql'] },
  'a page about a file beside the file': {
    site: { '/d/': page('Index of /d', `<pre>${link('a.txt?view', 'View')} ${anchors('a.txt')}</pre>`) },
    paths: ['a.txt'],
  },
  'a page about a file on a line of its own': {
    site: { '/d/': index('a.txt?view', 'a.txt') },
    paths: ['a.txt'],
    leftOut: { 'a.txt?view': 'could not tell' },
  },
  'files that differ only in their query': {
    site: { '/d/': index('s.pdf?sid=1', 's.pdf?sid=2') },
    paths: ['s (1).pdf', 's.pdf'],
  },
  'an archive that can also be opened': {
    site: { '/d/': page('Index of /d', anchors('x.zip') + link('x.zip/', 'Contents')) },
    paths: ['x.zip'],
    leftOut: { 'x.zip/': 'already included in the download' },
  },
  'a folder with the name of a file': {
    site: { '/d/': index('x.zip', 'x.zip/'), '/d/x.zip/': index('a.txt') },
    paths: ['x (1).zip/a.txt', 'x.zip'],
  },
  'links that lead outside': {
    site: { '/d/': index('a.txt', '/other/b.txt?token=secret', '?C=N;O=D', '/') },
    paths: ['a.txt'],
    leftOut: { '{site}/other/b.txt': 'outside the folder' },
  },
  'an excluded folder': { site: { '/d/': index('a.txt', 'old/'), '/d/old/': 403 }, paths: ['a.txt'] },
  'further pages': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2')),
      '/d/?page=2': page('Index of /d', anchors('b.txt') + link('?after=b', 'Next')),
      '/d/?after=b': page('Index of /d', `${anchors('c.txt')}<a rel="next" href="page/4/"></a>`),
      '/d/page/4/': page('Index of /d', anchors('/d/e.txt') + link('/d/?page=2', '2')),
    },
    paths: ['a.txt', 'b.txt', 'c.txt', 'e.txt'],
  },
  'a further page that fails': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2')),
      '/d/?page=2': page('Wait', 'Too many requests'),
    },
    paths: ['a.txt'],
    leftOut: { '': 'instead of the next page' },
    fails: true,
  },
  'a further page that redirects to the first page': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=1', '1') + link('?page=2', '2')),
      '/d/?page=1': { redirect: '/d/' },
      '/d/?page=2': { redirect: '/d/' },
    },
    paths: ['a.txt'],
    leftOut: { '': 'returned an earlier page' },
  },
  'a further page that repeats the first page of a sub-folder': {
    site: {
      '/d/': index('x/'),
      '/d/x/': page('Index of /d/x', anchors('a.txt') + link('?after=a', 'Next')),
      '/d/x/?after=a': page('Index of /d/x', anchors('a.txt') + link('?after=a', 'Next')),
    },
    paths: ['x/a.txt'],
    leftOut: { 'x/': 'returned an earlier page' },
  },
  'a further page that repeats the first page with other text': {
    site: {
      '/d/': page('Index of /d', `${anchors('a.txt')}${link('?page=1', 'Page 2')}<p>12 ms</p>`),
      '/d/?page=1': page('Index of /d', `${anchors('a.txt')}${link('?page=1', 'Page 2')}<p>31 ms</p>`),
    },
    paths: ['a.txt'],
    leftOut: { '': 'returned an earlier page' },
  },
  'a numbered page that repeats the page before': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2') + link('?page=3', '3')),
      '/d/?page=2': page('Index of /d', anchors('b.txt')),
      '/d/?page=3': page('Index of /d', anchors('b.txt')),
    },
    paths: ['a.txt', 'b.txt'],
    leftOut: { '': 'returned an earlier page' },
  },
  'a list that opens at its last page': {
    site: {
      '/d/': page('Index of /d', anchors('b.txt') + link('?page=1', '1') + link('?page=2', '2')),
      '/d/?page=1': page('Index of /d', anchors('a.txt')),
      '/d/?page=2': page('Index of /d', anchors('b.txt')),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'a link that sets the size of a page': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=1&size=25', '25')),
      '/d/?page=1&size=25': page('Index of /d', anchors('a.txt')),
    },
    paths: ['a.txt'],
  },
  'a pager that counts entries': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?count=10', 'Next')),
      '/d/?count=10': page('Index of /d', anchors('b.txt')),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'a further page that redirects to a script in the folder': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2')),
      '/d/?page=2': { redirect: '/d/list.php?page=2' },
      '/d/list.php?page=2': page('Index of /d', anchors('b.txt')),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'two further pages that repeat the first page': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2') + link('?page=3', '3')),
      '/d/?page=2': { redirect: '/d/' },
      '/d/?page=3': { redirect: '/d/' },
    },
    paths: ['a.txt'],
    leftOut: { '': 'returned an earlier page' },
  },
  'a further page that redirects to a numbered path': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2')),
      '/d/?page=2': { redirect: '/d/p/2' },
      '/d/p/2': page('Index of /d', link('/d/b.txt', 'b.txt')),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'a list of one page whose pager links to that page': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=1', 'Next') + link('?offset=0', '»')),
      '/d/?page=1': { redirect: '/d/' },
      '/d/?offset=0': { redirect: '/d/' },
    },
    paths: ['a.txt'],
  },
  'a third page that redirects to the first page': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', 'Next')),
      '/d/?page=2': page('Index of /d', anchors('b.txt') + link('?page=3', 'Next')),
      '/d/?page=3': { redirect: '/d/' },
    },
    paths: ['a.txt', 'b.txt'],
    leftOut: { '': 'returned an earlier page' },
  },
  'a link to page 1 that redirects to the folder, when page 2 was pasted': {
    start: '/d/?page=2',
    site: {
      '/d/?page=2': page('Index of /d', anchors('b.txt') + link('?page=1', '1')),
      '/d/?page=1': { redirect: '/d/' },
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', '2')),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'a further page that redirects to another folder': {
    site: {
      '/d/': index('x/', 'y/'),
      '/d/x/': page('Index of /d/x', anchors('a.txt') + link('?page=2', 'Next')),
      '/d/x/?page=2': { redirect: '/d/y/' },
      '/d/y/': index('b.txt'),
    },
    paths: ['x/a.txt', 'y/b.txt'],
    leftOut: { 'x/': 'instead of the next page' },
    fails: true,
  },
  'a further page of a folder in a query that redirects to the top folder': {
    site: {
      '/d/': page('Index of /d', link('?dir=x', 'x')),
      '/d/?dir=x': page('Index of /d', link('x/a.txt', 'a.txt') + link('?dir=x&page=2', 'Next')),
      '/d/?dir=x&page=2': { redirect: '/d/' },
    },
    paths: ['x/a.txt'],
    leftOut: { 'x/': 'instead of the next page' },
    fails: true,
  },
  'a last page that is repeated for its own next link': {
    site: {
      '/d/': page('Index of /d', anchors('a.txt') + link('?page=2', 'Next')),
      '/d/?page=2': page('Index of /d', anchors('b.txt') + link('?page=3', 'Next')),
      '/d/?page=3': { redirect: '/d/?page=2' },
    },
    paths: ['a.txt', 'b.txt'],
  },
  'the next page of an article': {
    start: '/news.html',
    site: { '/news.html': page('News', `${link('a.pdf', 'Report')}<a rel="next" href="older.html">Older</a>`) },
    paths: ['a.pdf'],
    leftOut: { '{site}/older.html': 'Additional pages' },
  },
  'a page that is cut': {
    site: { '/d/': index('a.txt', 'b.txt').replace(/<a href="b.*/s, '') },
    paths: ['a.txt'],
    leftOut: { '': 'listing is incomplete' },
    fails: true,
  },
  'a page without the end tags that HTML does not require': {
    site: { '/d/': `<!doctype html><html><title>Index of /d</title><body><ul><li>${anchors('a.txt')}</ul>` },
    paths: ['a.txt'],
  },
  'empty folders': {
    site: {
      '/d/': index('a.txt', 'x/', 'y/'),
      '/d/x/': index(),
      '/d/y/': page('Index of /d/y', 'This folder is empty.'),
    },
    paths: ['a.txt'],
  },
  'a notice in the style of the index': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': page('Index of /d/x', `${anchors('../')} Zu viele Anfragen`) },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'an empty reply for a folder': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': '' },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'the same page for every folder': {
    site: { '/d/': index('/d/a.txt', '/d/x/'), '/d/x/': index('/d/a.txt', '/d/x/') },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'a login page for a folder': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': page('Sign in', '<input type=password>') },
    paths: ['a.txt'],
    leftOut: { 'x/': 'login page' },
    fails: true,
  },
  "a site's own page in a folder": {
    site: { '/d/': index('x/'), '/d/x/': page('Welcome', anchors('b.txt')) },
    paths: ['x/b.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'a front page with files on other sites': {
    start: '/',
    site: {
      '/': page(
        'Home',
        anchors('a.zip', 'http://cdn.test/b.zip', 'http://cdn.test/c.zip', 'http://cdn.test/e.zip') +
          link('logout', 'Leave'),
      ),
    },
    paths: ['a.zip', 'b.zip', 'c.zip', 'e.zip'],
    leftOut: { logout: 'could not tell' },
  },
  'folders in parameters that also select a view': {
    site: {
      '/d/': page('Index of /d', rows(link('?d=x', 'x'), link('?view=y', 'y'), link('?view=grid', 'grid'))),
      '/d/?d=x': index('x/a.txt').replace('>x/a.txt', '>a.txt'),
      '/d/?view=y': index('b.txt'),
    },
    paths: ['x/a.txt', 'y/b.txt'],
  },
  'a folder with the name of a default page': {
    site: { '/d/': index('index.php/'), '/d/index.php/': index('a.txt') },
    paths: ['index.php/a.txt'],
  },
  'a file and a folder with one name and no extension': {
    site: { '/d/': index('x', 'x/'), '/d/x': FILE, '/d/x/': index('a.txt') },
    paths: ['x', 'x (1)/a.txt'],
  },
  'entries inside a nav element': {
    site: { '/d/': page('Index of /d', `<nav>${anchors('README', 'a.txt')}</nav>`), '/d/README': FILE },
    paths: ['README', 'a.txt'],
  },
  'a short notice in the style of the index': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': page('Index of /d/x', 'Access denied') },
    paths: ['a.txt'],
    leftOut: { 'x/': 'no files or folders' },
  },
  'a notice with a link': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': page('Wait', `Too many requests. ${link('help.html', 'Help')}`) },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'a next page in another language': {
    site: {
      '/d/': page('Index of /d', `${anchors('a.txt')}<nav>${link('?cursor=a', 'Weiter')}</nav>`),
      '/d/?cursor=a': index('b.txt'),
    },
    paths: ['a.txt', 'b.txt'],
  },
  'page numbers in a menu': {
    site: {
      '/d/': page('Index of /d', `${anchors('a.txt')}<nav>${link('?o=50', '2')}${link('?p=3', 'Page 3')}</nav>`),
      '/d/?o=50': page('Index of /d', `${anchors('b.txt')}<a href="?t=x" aria-label="Next results"></a>`),
      '/d/?p=3': index('c.txt'),
      '/d/?t=x': index('e.txt'),
    },
    paths: ['a.txt', 'b.txt', 'c.txt', 'e.txt'],
  },
  'more kinds of pager in a menu': {
    site: {
      '/d/': page('Index of /d', `${anchors('a.txt')}<nav>${link('?p=2', 'Next 100')}${link('/about', 'About')}</nav>`),
      '/d/?p=2': page('Index of /d', `${anchors('b.txt')}<footer>${link('?continue=x', 'Show more')}</footer>`),
      '/d/?continue=x': page('Index of /d', `${anchors('c.txt')}<nav>${link('page/4/', 'Weiter')}</nav>`),
    },
    paths: ['a.txt', 'b.txt', 'c.txt'],
    leftOut: { Weiter: 'another page' },
  },
  'a pager in a menu that is not recognised': {
    site: { '/d/': page('Index of /d', `${anchors('a.txt')}<nav>${link('?seite=2', 'Weiter')}</nav>`) },
    paths: ['a.txt'],
    leftOut: { Weiter: 'another page' },
  },
  'switches and column headers in a menu': {
    site: {
      '/d/': page(
        'Index of /d',
        `<nav>${link('?dark=1', 'Dark mode')}${link('?download=zip', 'Download all')}</nav>
        <table><thead><tr><th>${link('?s=n', 'File Name')}</thead><tr><td>${anchors('a.txt')}</table>`,
      ),
    },
    paths: ['a.txt'],
  },
  "Apache's README above an empty folder with a signature": {
    site: {
      '/d/': page('Index of /d', `<pre>${anchors('a.txt', 'x/')}</pre><pre>See ${link('/docs', 'the manual')}</pre>`),
      '/d/x/': page('Index of /d/x', `<pre>${anchors('../')}</pre><address>Apache Server at example Port 80</address>`),
    },
    paths: ['a.txt'],
  },
  'a redirect that only changes the escaping': {
    site: { '/d/': index('c%2B%2B/'), '/d/c%2B%2B/': { redirect: '/d/c++/' }, '/d/c++/': index('a.txt') },
    paths: ['c++/a.txt'],
  },
  'lines of preformatted text whose links have other names': {
    site: {
      '/d/': page(
        'Index of /d',
        `<pre>${anchors('../', 'a.txt')} ${link('/log/1', 'History')}
        ${link('/releases/v2/', 'latest/')}
        ${link('/blob/9f8e', 'tool')}</pre>`,
      ),
    },
    paths: ['a.txt'],
    leftOut: { '{site}/releases/v2/': 'outside the folder', '{site}/blob/9f8e': 'outside the folder' },
  },
  'an error message that mentions emptiness': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': page('Index of /d', 'Error 502: empty response from the storage.') },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'a template that always mentions emptiness': {
    site: {
      '/d/': page('Index of /d', `${anchors('a.txt', 'x/', 'y/', 'z/')}<p hidden>No files match</p>`),
      '/d/x/': page('Index of /d', 'Too many requests <p hidden>No files match</p>'),
      '/d/y/': page('Index of /d', '<p hidden>No files match</p>'),
      '/d/z/': page('Index of /d', 'Sorry, there are no items to display. <p hidden>No files match</p>'),
    },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'a folder that redirects to another folder': {
    site: { '/d/': index('latest/', 'v1/'), '/d/latest/': { redirect: '/d/v1/' }, '/d/v1/': index('a.txt') },
    paths: ['v1/a.txt'],
    leftOut: { 'latest/': 'redirects to another folder' },
  },
  ...Object.fromEntries(
    ['<!-- ', '<textarea>', '<script>'].map((opener) => [
      `an unclosed ${opener} between the entries`,
      {
        site: { '/d/': page('Index of /d', `<pre>${anchors('a.txt')}${opener}${anchors('b.txt')}</pre>`) },
        paths: ['a.txt'],
        leftOut: { '': 'listing is incomplete' },
        fails: true,
      },
    ]),
  ),
  'an unclosed script after the entries': {
    site: { '/d/': page('Index of /d', `<pre>${anchors('a.txt')}</pre><script src="x.js"/>`) },
    paths: ['a.txt'],
    leftOut: { '': 'no closing tag' },
  },
  'a folder that ends after its heading': {
    site: { '/d/': index('a.txt', 'x/'), '/d/x/': '<html><title>Index of /d/x</title><body><h1>Index of /d/x</h1>' },
    paths: ['a.txt'],
    leftOut: { 'x/': NOT_AN_INDEX },
    fails: true,
  },
  'folders behind other words, and a file in the footer': {
    site: {
      '/d/': page('Data', `${link('x/', 'Last year')}<footer>${link('/terms.pdf', 'Terms')}</footer>`),
      '/d/x/': page('Data', anchors('a.txt')),
    },
    paths: ['x/a.txt'],
    leftOut: { '{site}/terms.pdf': 'outside the folder' },
  },
  'a cut after a header that is a whole page': {
    site: { '/d/': `${index('a.txt')}<a href="b.t` },
    paths: ['a.txt'],
    leftOut: { '': 'listing is incomplete' },
    fails: true,
  },
  'a comment after the end': {
    site: { '/d/': `${index('a.txt').replace('</html>', '')}<!-- 12 ms -->` },
    paths: ['a.txt'],
  },
  'a hand-written page without its end tags': {
    site: { '/d/': index('a.txt').replace('</body></html>', '<p>Last updated in May') },
    paths: ['a.txt'],
    leftOut: { '': 'no closing tag' },
  },
  'the numbered posts of a blog': {
    start: '/?p=10',
    site: {
      '/?p=10': page('Blog', anchors('a.pdf') + link('/?p=11', 'Another post') + link('?p=10&share=mail', 'mail')),
    },
    paths: ['a.pdf'],
  },
  'a page with sub-pages and a file elsewhere': {
    site: { '/d/': page('Reports', link('2025/', 'Last year') + link('/uploads/a.pdf', 'The report')) },
    paths: ['a.pdf'],
    leftOut: { '2025/': 'could not tell' },
  },
  'a project page with a demo': {
    site: {
      '/d/': page('Project', anchors('a.pdf') + link('demo/', 'demo')),
      '/d/demo/': page('Demo', 'Try the product here'),
    },
    paths: ['a.pdf'],
    leftOut: { 'demo/': 'web page' },
  },
  'video and audio': {
    site: {
      '/d/': page('Talk', '<video><source src="a.webm"><track src="a.vtt"></video><audio src="/media/b.mp3"></audio>'),
    },
    paths: ['a.vtt', 'a.webm', 'b.mp3'],
  },
};

test('each link on a page is listed, reported as left out, or ignored because it is not an entry', async () => {
  const client = startClient();
  for (const [name, { start = '/d/', site: answers, paths, leftOut = {}, fails = false }] of Object.entries(CASES)) {
    const site = await startSite((visit) => {
      const answer = answers[visit.path] ?? (`${visit.path}/` in answers ? null : 404);
      if (answer === null) return visit.redirect(`${visit.path}/`);
      if (answer.redirect) return visit.redirect(answer.redirect);
      if (answer === FILE) return visit.reply(200, { 'content-type': 'application/octet-stream' }, 'bytes');
      return typeof answer === 'number'
        ? visit.reply(answer)
        : visit.reply(200, { 'content-type': 'text/html' }, answer);
    });
    const preview = await client.preview({ url: site.url + start, exclude: ['old/'] });
    const asked = site.visits.map(({ path }) => path);
    expect
      .soft(
        {
          paths: preview.items.map(({ path }) => path).sort(),
          leftOut: preview.leftOut.map(({ path, reason }) => [path.replace(site.url, '{site}'), reason]),
          fails: preview.problem !== null,
          needlessRequests: asked.filter((path) => !(path in answers || `${path}/` in answers)),
        },
        name,
      )
      .toEqual({
        paths,
        leftOut: Object.entries(leftOut).map(([path, reason]) => [path, expect.stringContaining(reason)]),
        fails,
        needlessRequests: [],
      });
  }
});

test('an index that always links to a next page ends soon after its last file', async () => {
  const site = await startSite((visit) =>
    visit.reply(
      200,
      { 'content-type': 'text/html' },
      page('Index of /', anchors('a.txt') + link(`?page=${visit.number + 1}`, 'Next')),
    ),
  );
  expect(await startClient().preview({ url: site.url })).toMatchObject({ total: 1, problem: null });
  expect(site.visits).toHaveLength(5);
});

test('an index with many names that have no extension does not cause a request for every name', async () => {
  const site = await startIndex(numbered(500, (n) => `blob${n}`));
  expect(await startClient().previewPaths({ url: site.url })).toHaveLength(500);
  // The index, 200 checked links, and three links that were already being checked.
  expect(site.visits).toHaveLength(204);
});

const OVERSIZED = [
  [
    'a long base',
    () => `<base href="/${'a'.repeat(16_000)}/">${'<a href=x>'.repeat(10_000)}`,
    '100,000,000 characters',
    1,
  ],
  [
    '1,000 folders on each page',
    (visit) => index(...Array.from({ length: 1000 }, (_, n) => `${visit.number}-${n}/`)),
    '20,000 folders',
    21,
  ],
];

test.each(sample(OVERSIZED))('a listing with %s stops at its limit', async (_case, pageFor, limit, requests) => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => visit.reply(200, { 'content-type': 'text/html' }, pageFor(visit)));
  const { status, error } = await ann.downloadGroup({ url: site.url });
  expect([status, error.message]).toEqual(['failed', expect.stringContaining(limit)]);
  // Up to three further folders have been opened ahead.
  expect(site.visits.length - requests).toBeOneOf([0, 1, 2, 3]);
});
