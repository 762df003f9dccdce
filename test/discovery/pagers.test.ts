// Links that change the size of a page, and further pages that redirect.
import { expect, test } from 'vitest';
import { anchors } from '../support/indexes.ts';
import { listingOf } from '../support/listing-of.ts';

const FILES = ['a.zip', 'b.zip', 'c.zip', 'd.zip', 'e.zip'];
const SIZE_PARAMETERS = ['size', 'pageSize', 'rows', 'count', 'length', 'limit', 'per_page'];
const link = (href, text) => `<a href="${href}">${text}</a> `;
const html = (title, body) => ({
  headers: { 'content-type': 'text/html' },
  body: `<html><head><title>${title}</title></head><body>${body}</body></html>`,
});
const index = (names, pager = '') => html('Index of /d', `<pre>${anchors(...names)}</pre><div>${pager}</div>`);
const redirect = (location) => ({ status: 302, headers: { location } });
const list = (site) => listingOf('http://127.0.0.1/d/', site);

const SIZED_SITES = {
  'a size chooser above all files': (name) => () =>
    index(FILES, link(`?${name}=25`, 25) + link(`?${name}=50`, 'Show 50')),
  'a size chooser beside a pager': (name) => (query) => {
    const [size, page] = [Number(query.get(name) ?? 2), Number(query.get('p') ?? 1)];
    const pager = [1, 2, 3].map((number) => link(`?p=${number}&${name}=${size}`, number)).join('');
    return index(FILES.slice((page - 1) * size, page * size), link(`?${name}=25`, 25) + pager);
  },
  '"Show more" with a growing size': (name) => (query) => {
    const size = Number(query.get(name) ?? 2);
    return index(FILES.slice(0, size), size < FILES.length ? link(`?${name}=${size + 2}`, 'Show more') : '');
  },
  '"Show more" with an offset of zero': (name) => (query) => {
    const size = Number(query.get(name) ?? 2);
    return index(FILES.slice(0, size), size < FILES.length ? link(`?start=0&${name}=${size + 2}`, 'Show more') : '');
  },
};

test.for(Object.entries(SIZED_SITES))('%s gives each file once and reports nothing', async ([, siteWith]) => {
  for (const name of SIZE_PARAMETERS) {
    const { paths, leftOut, problem } = await list((url) => siteWith(name)(url.searchParams));
    expect.soft({ paths: paths.sort(), leftOut, problem }, name).toEqual({ paths: FILES, leftOut: [], problem: null });
  }
});

const FOOTER = `<footer>${link('/terms.pdf', 'Terms')}</footer>`;
const BUSY = html('Busy', `Too many requests, try again later. ${link('../', 'Up')}${FOOTER}`);
const FIRST = index(['a.zip', 's/'], link('?page=2', 2) + FOOTER);
const SUB = index(['b.zip']);

test.for([
  ['is a notice with a footer', { '/d/?page=2': BUSY }],
  ['redirects to a notice', { '/d/?page=2': redirect('busy.html'), '/d/busy.html': BUSY }],
  ['redirects to a notice with a query', { '/d/?page=2': redirect('busy.html?wait=9'), '/d/busy.html?wait=9': BUSY }],
  ['redirects to a sub-folder', { '/d/?page=2': redirect('s/') }],
  [
    'belongs to a sub-folder and redirects to a folder inside',
    {
      '/d/': index(['s/']),
      '/d/s/': index(['latest/'], link('?page=2', 2)),
      '/d/s/?page=2': redirect('latest/'),
      '/d/s/latest/': SUB,
    },
  ],
  [
    'belongs to a folder in a query and redirects to the top folder',
    {
      '/d/': index(['a.zip'], link('?dir=s', 's')),
      '/d/?dir=s': index(['b.zip'], link('?dir=s&page=2', 2)),
      '/d/?dir=s&page=2': redirect('index.php'),
      '/d/index.php': index(['a.zip']),
    },
  ],
])('a listing fails if a further page %s', async ([, pages]) => {
  const { problem } = await list({ '/d/': FIRST, '/d/s/': SUB, ...pages });
  expect(problem).toMatch(/in place of the next page|leads out of the folder/);
});

test.for(['/d/2/', '/d/2/index.html', '/d/page-2-of-2.html', '/d/list.php?after=a'])(
  'a further page that redirects to %s is read',
  async (location) => {
    const site = { '/d/': index(['a.zip'], link('?page=2', 2)), '/d/?page=2': redirect(location) };
    const { paths, problem } = await list({ ...site, [location]: index([], link('/d/b.zip', 'b.zip')) });
    expect({ paths, problem }).toEqual({ paths: ['a.zip', 'b.zip'], problem: null });
  },
);
