// Tests links that change the page size, and later pages that redirect.
import { expect, test } from 'vitest';
import { anchors } from '../../support/indexes.ts';
import { listingOf } from '../../support/listing-of.ts';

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

test.for(SIZE_PARAMETERS)(
  'page-size links that use the parameter %s are ignored when there is a pager',
  async (name) => {
    const { paths, leftOut, problem } = await list(({ searchParams: query }) => {
      const [size, page] = [Number(query.get(name) ?? 2), Number(query.get('p') ?? 1)];
      const chooser = link(`?${name}=25`, 25) + link(`?${name}=50`, 'Show 50');
      const pager = [1, 2, 3].map((number) => link(`?p=${number}&${name}=${size}`, number)).join('');
      return index(FILES.slice((page - 1) * size, page * size), chooser + pager);
    });
    expect({ paths: paths.sort(), leftOut, problem }).toEqual({ paths: FILES, leftOut: [], problem: null });
  },
);

test.for(['50', 'Show 50', 'Show all', 'Show more', 'Show 2 more', 'Load more…'])(
  'the files behind the link "%s" are listed, or the link is reported',
  async (text) => {
    for (const query of SIZE_PARAMETERS.flatMap((name) => [`?${name}=`, `?start=0&${name}=`])) {
      const { paths, leftOut, problem } = await list(({ search }) => {
        const size = Number(/\d+$/.exec(search)?.[0] ?? 2);
        const larger = text.includes('50') ? 50 : size + 2;
        return index(FILES.slice(0, size), size < FILES.length ? link(query + larger, text) : '');
      });
      const reports = paths.length < FILES.length ? [expect.stringContaining(`${text}: `)] : [];
      expect
        .soft({ paths, leftOut, problem }, query)
        .toEqual({ paths: FILES.slice(0, paths.length), leftOut: reports, problem: null });
    }
  },
);

test('page-size links on the last page of a pager are ignored', async () => {
  const chooser = link('?limit=50', 50);
  const site = { '/d/': index(['a.zip'], chooser + link('?page=2', 'Next')), '/d/?page=2': index(['b.zip'], chooser) };
  expect(await list(site)).toMatchObject({ paths: ['a.zip', 'b.zip'], leftOut: [], problem: null });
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
])('a listing fails if a later page %s', async ([, pages]) => {
  const { problem } = await list({ '/d/': FIRST, '/d/s/': SUB, ...pages });
  expect(problem).toMatch('instead of the next page');
});

test.for(['/d/2/', '/d/page/2/list.html', '/d/2/index.html', '/d/page-2-of-2.html', '/d/list.php?after=a'])(
  'a later page that redirects to %s is read',
  async (location) => {
    const site = { '/d/': index(['a.zip'], link('?page=2', 2)), '/d/?page=2': redirect(location) };
    const { paths, problem } = await list({ ...site, [location]: index([], link('/d/b.zip', 'b.zip')) });
    expect({ paths, problem }).toEqual({ paths: ['a.zip', 'b.zip'], problem: null });
  },
);

test.for(['No more results.', 'Nothing to show here'])(
  'an empty last page that says "%s" is not an error',
  async (text) => {
    const site = { '/d/': FIRST, '/d/s/': SUB, '/d/?page=2': html('Index of /d', `<p>${text}</p>${FOOTER}`) };
    expect(await list(site)).toMatchObject({ paths: ['a.zip', 's/b.zip'], problem: null });
  },
);
