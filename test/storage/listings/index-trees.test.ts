// Lists random trees served in several styles of directory index. The result must be complete or be reported as
// incomplete.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FULL_MATRIX } from '../../support/matrix.ts';
import { startSite } from '../../support/site.ts';
import { startClient } from '../../support/without-server.ts';

const ROOT = '/pub/';
const PER_PAGE = 2;
const encode = (path) => path.split('/').map(encodeURIComponent).join('/');
const escaped = (text) => text.replaceAll('&', '&amp;');
const link = (href, text) => `<a href="${escaped(href)}">${escaped(text)}</a>`;
const page = (title, body) =>
  `<!doctype html><html><head><title>${escaped(title)}</title></head><body>${body}</body></html>`;
const slash = ({ isFolder }) => (isFolder ? '/' : '');
const table = (cells) => `<table>${cells.map((cell) => `<tr><td>${cell}</td><td>2 kB</td></tr>`).join('')}</table>`;
const MENU = `<div>${['Home', 'News', 'Shop', 'Help', 'Jobs'].map((name) => link(`/${name.toLowerCase()}`, name)).join('')}</div>`;

/** Each function renders the index of a folder. The folder's path is empty or ends in a slash. */
const STYLES = {
  lines: (folder, entries) =>
    page(
      `Index of ${ROOT}${folder}`,
      `<pre>${link('../', '../')}\n${entries.map((one) => `${link(encode(one.name) + slash(one), one.name + slash(one))} 01-Mar-2026 10:00 ${one.isFolder ? '-' : 5}\n`).join('')}</pre>`,
    ),
  list: (folder, entries) =>
    page(
      `Directory listing for ${folder}`,
      `<ul>${entries.map((one) => `<li>${link(encode(one.name) + slash(one), one.name + slash(one))}</li>`).join('')}</ul>`,
    ),
  bare: (_folder, entries) =>
    `<pre>\n${entries.map((one) => `${link(`./${encode(one.name)}${slash(one)}`, one.name + slash(one))}\n`).join('')}</pre>\n`,
  noSlashes: (folder, entries) =>
    page(
      'Files',
      MENU + table([link('..', 'Up'), ...entries.map(({ name }) => link(ROOT + encode(folder + name), name))]),
    ),
  query: (folder, entries) =>
    page(
      'Files',
      MENU +
        table([
          link('?dir=', 'Parent folder'),
          ...entries.map(({ name, isFolder }) =>
            link(isFolder ? `?dir=${encodeURIComponent(folder + name)}` : encode(folder + name), name),
          ),
        ]),
    ),
  paged(folder, entries, number) {
    const shown = entries.slice((number - 1) * PER_PAGE, number * PER_PAGE);
    const next = entries.length > number * PER_PAGE ? link(`?page=${number + 1}`, 'Next') : '';
    return page(`Index of ${folder}`, table(shown.map((one) => link(encode(one.name) + slash(one), one.name))) + next);
  },
};

/** Each function sends a faulty response in place of one page of the listing. */
const FAULTS = {
  // The page is always truncated before the end of its last link.
  cut: (visit, html, share) => sendHtml(visit, html.slice(0, Math.floor(html.lastIndexOf('</a>') * share))),
  notice: (visit) => sendHtml(visit, page('Slow down', '<p>Too many requests. Try again later.</p>')),
  words: (visit) => visit.reply(200, { 'content-type': 'text/plain' }, 'Too many requests'),
  login: (visit) => sendHtml(visit, page('Files', `${MENU}<form><input type="password"></form>`)),
  refusal: (visit) => visit.reply(403),
  redirect: (visit) => visit.redirect('/home'),
};

function sendHtml(visit, html) {
  visit.reply(200, { 'content-type': 'text/html' }, html);
}

const fileName = fc.constantFrom(
  'a.csv',
  'b c.txt',
  'README',
  'tool_linux',
  'x.tar.gz',
  'page.html',
  'Ä & Ö.pdf',
  '100%.bin',
  '7',
  'Next',
  'data.h5ad',
);
const folderName = fc.constantFrom('sub', '2026', 'v1.2', 'my files', 'More', 'é+è', 'lib.old2');
const pathInTree = fc.tuple(fc.array(folderName, { maxLength: 3 }), fc.option(fileName, { freq: 8, nil: '' }));
/** A path that ends in a slash is an empty folder. */
const trees = fc
  .array(pathInTree, { maxLength: 12 })
  .map((paths) =>
    [...new Set(['first.csv', ...paths.map(([folders, name]) => [...folders, name].join('/'))])].filter(Boolean),
  );

function entriesOf(tree, folder) {
  const names = tree
    .filter((path) => path.startsWith(folder) && path !== folder)
    .map((path) => /^[^/]+\/?/.exec(path.slice(folder.length))[0]);
  return [...new Set(names)].map((name) => ({ name: name.replace('/', ''), isFolder: name.endsWith('/') }));
}

test('a random tree is listed completely, or the listing is reported as incomplete', async () => {
  const client = startClient();
  let scene = null;
  const site = await startSite((visit) => {
    const { tree, style, fault, pages } = scene;
    const { pathname, searchParams } = new URL(visit.path, site.url);
    if (!pathname.startsWith(ROOT)) return sendHtml(visit, page('Home', MENU));
    const path = searchParams.get('dir') ?? decodeURIComponent(pathname.slice(ROOT.length));
    const folder = path.replace(/[^/]$/, '$&/');
    if (path !== '' && !tree.some((one) => one.startsWith(folder))) return visit.reply(tree.includes(path) ? 200 : 404);
    if (path !== folder && !searchParams.has('dir')) return visit.redirect(`${pathname}/`);
    const html = STYLES[style](folder, entriesOf(tree, folder), Number(searchParams.get('page') ?? 1));
    if (!pages.includes(visit.path)) pages.push(visit.path);
    if (fault && pages[fault.page] === visit.path) FAULTS[fault.kind](visit, html, fault.share);
    else sendHtml(visit, html);
  });

  const faults = fc.record({
    kind: fc.constantFrom(...Object.keys(FAULTS)),
    page: fc.nat(3),
    share: fc.nat(100).map((n) => n / 100),
  });
  const scenes = fc.record({
    tree: trees,
    style: fc.constantFrom(...Object.keys(STYLES)),
    fault: fc.option(faults, { freq: 3 }),
  });
  await fc.assert(
    fc.asyncProperty(scenes, async (drawn) => {
      scene = { ...drawn, pages: [] };
      const preview = await client
        .preview({ url: site.url + ROOT })
        .catch((error) => ({ items: [], problem: error.message, leftOut: [] }));
      const [paths, files] = [
        preview.items.map(({ path }) => path).sort(),
        drawn.tree.filter((path) => !path.endsWith('/')).sort(),
      ];
      const isDamaged = drawn.fault && drawn.fault.page < scene.pages.length;
      if (!isDamaged) return void expect([paths, preview.problem, preview.leftOut]).toEqual([files, null, []]);
      expect(files).toEqual(expect.arrayContaining(paths));
      // An empty result needs no further check, because a group without files fails.
      if (paths.length === 0 || paths.length === files.length) return;
      // A page that is truncated just after its list looks like a hand-written page. The missing end tag is reported,
      // but the listing does not fail.
      const lacksEndTag = preview.leftOut.some(({ reason }) => reason.includes('no closing tag'));
      expect(preview.problem !== null || (drawn.fault.kind === 'cut' && lacksEndTag)).toBe(true);
    }),
    { seed: Number(process.env.SEED ?? 23), numRuns: Number(process.env.RUNS ?? (FULL_MATRIX ? 300 : 50)) },
  );
});
