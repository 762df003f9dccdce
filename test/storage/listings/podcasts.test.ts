import { expect, test } from 'vitest';
import { listingOf } from '../../support/listing-of.ts';
import { FULL_MATRIX } from '../../support/matrix.ts';

const RSS_URL = 'https://show.test/feed';

const audio = (name) => `<enclosure url="/${name}.mp3" type="audio/mpeg" length="5000"/>`;
const item = (n, { title = `E${n}`, guid = `g${n}`, time = `2026-03-0${n}T08:00Z`, inside = audio(n) } = {}) =>
  `<item><title>${title}</title><guid>${guid}</guid><pubDate>${time}</pubDate>${inside}</item>`;
const rss = (...parts) => `<rss><channel><title>Show</title>${parts.join('')}</channel></rss>`;
const next = (href, rel = 'next') => `<atom:link rel="${rel}" href="${href}"/>`;
const movedTo = (href) => `<itunes:new-feed-url>\n${href}\n</itunes:new-feed-url>`;
const namesOf = ({ links }) => links.map((link) => link.split('/').at(-1)).join(' ');

test.each([
  ['next', { '/feed': rss(next('/2'), item(3)), '/2': rss(next('3'), item(2)), '/3': rss(item(1)) }, 3],
  ['prev-archive', { '/feed': rss(item(3), next('/a', 'prev-archive')), '/a': rss(item(2), item(1)) }, 2],
  ['a link to itself', { '/feed': rss(next('/feed'), item(3), item(2), item(1)) }, 1],
  ['a loop', { '/feed': rss(next('/2'), item(3), item(2)), '/2': rss(next('/feed'), item(1)) }, 2],
  ['an empty page', { '/feed': rss(next('/2'), item(3)), '/2': rss(next('/3')), '/3': rss(item(2), item(1)) }, 3],
  [
    'an episode on two pages',
    { '/feed': rss(next('/2'), item(3), item(2)), '/2': rss(item(2, { inside: audio('x') }), item(1)) },
    2,
  ],
  [
    'a renamed episode on two pages',
    { '/feed': rss(next('/2'), item(3), item(2)), '/2': rss(item(2, { title: 'Draft' }), item(1)) },
    2,
  ],
  [
    'one GUID and date for episodes on two pages',
    { '/feed': rss(next('/2'), item(3), item(2)), '/2': rss(item(2, { title: 'E1', inside: audio(1) })) },
    2,
  ],
  ['an item twice', { '/feed': rss(item(3), item(2), item(2), item(1)) }, 1],
  ['two links for one GUID, date and title', { '/feed': rss(item(3), item(1, { inside: audio(2) }), item(1)) }, 1],
  [
    'pages at the old address',
    { '/feed': rss(movedTo('/new'), next('/2'), item(2)), '/2': rss(item(1)), '/new': rss(item(3), item(2)) },
    3,
  ],
  [
    'a new address whose first three pages repeat the old address',
    {
      '/feed': rss(movedTo('/new'), item(3), item(2, { inside: audio(2) + audio(2) })),
      '/new': rss(next('/2'), item(3)),
      '/2': rss(next('/3'), item(2)),
      '/3': rss(next('/4')),
      '/4': rss(item(1)),
    },
    5,
  ],
  [
    'other titles and links at the new address',
    {
      '/feed': rss(movedTo('/new'), item(2), item(1)),
      '/new': rss(item(3), item(2, { title: 'Teaser', inside: audio('x') })),
    },
    2,
  ],
  [
    'one GUID for all episodes',
    { '/feed': rss(next('/2'), item(3, { guid: 'g' })), '/2': rss(item(2, { guid: 'g' }), item(1, { guid: 'g' })) },
    2,
  ],
  ['a new address', { '/feed': rss(movedTo('/new'), item(1)), '/new': rss(item(3), item(2), item(1)) }, 2],
  ['its own address as the new address', { '/feed': rss(movedTo(RSS_URL), item(3), item(2), item(1)) }, 1],
  [
    'two addresses that name each other',
    { '/feed': rss(movedTo('/new'), item(3), item(1)), '/new': rss(movedTo(RSS_URL), item(2), item(1)) },
    2,
  ],
  [
    'a new address that uses a GUID again',
    { '/feed': rss(movedTo('/new'), item(1)), '/new': rss(item(3), item(2, { guid: 'g1' })) },
    2,
  ],
  [
    'a new address with pages and new GUIDs',
    {
      '/feed': rss(movedTo('/new'), item(1, { guid: 'old' })),
      '/new': rss(next('/2'), item(3)),
      '/2': rss(item(2), item(1, { inside: '<enclosure url="/new.m4a"/>' })),
    },
    3,
  ],
])('an RSS feed with %s lists each episode once', async (_case, site, requests) => {
  const listing = await listingOf(RSS_URL, site);
  expect([namesOf(listing), listing.leftOut, listing.requests.length]).toEqual(['1.mp3 2.mp3 3.mp3', [], requests]);
});

test('the oldest episode keeps the unnumbered name across pages', async () => {
  const news = (hour) => item(hour, { title: 'News', time: `2026-03-01T0${hour}:00Z` });
  const listing = await listingOf(RSS_URL, { '/feed': rss(next('/2'), news(2)), '/2': rss(news(1)) });
  expect([namesOf(listing), listing.paths]).toEqual([
    '1.mp3 2.mp3',
    ['2026-03-01 News.mp3', '2026-03-01 News (1).mp3'],
  ]);
});

test.each([
  ['?paged=2', rss(next('?paged=2'), item(1)), 1],
  ['?paged=2', rss(item(1)), 1],
  ['?paged=2', rss(next('?paged=2')), 0],
  ['?paged=1', rss(next('?paged=1'), item(1)), 0],
])(
  'a later page is reported only if it repeats an earlier page in place of a different one, case %#',
  async (href, further, count) => {
    const listing = await listingOf(RSS_URL, (url) => (url.search === href ? further : rss(next(href), item(1))));
    const reports = Array(count).fill(expect.stringContaining('returned an earlier page'));
    expect([namesOf(listing), listing.leftOut]).toEqual(['1.mp3', reports]);
  },
);

test('endless pagination stops early if the pages repeat, and at the page limit if they do not', async () => {
  const pageOf = (url) => Number(url.searchParams.get('p'));
  const repeating = await listingOf(RSS_URL, (url) => rss(next(`?p=${pageOf(url) + 1}`), item(1)));
  expect([namesOf(repeating), repeating.requests.length, repeating.problem]).toEqual(['1.mp3', 4, null]);
  expect(repeating.leftOut).toEqual(
    ['returned an earlier page', 'no new entries'].map((text) => expect.stringContaining(text)),
  );
  const growing = (url) => rss(next(`?p=${pageOf(url) + 1}`), item(1, { guid: pageOf(url) }));
  await expect(listingOf(RSS_URL, growing)).rejects.toThrow('limit of 2,000 pages');
});

test.each([
  [next('/other'), { status: 404 }, 'Another page of the feed could not be read. show.test returned 404', true],
  [next('/other'), { status: 503 }, 'returned 503', false],
  [next('/other'), '<html>Too many requests</html>', 'did not return an RSS or Atom feed', true],
  [next('/other'), '<rss><channel>', 'listing is incomplete', true],
  [next('ftp://show.test/other'), '', 'next page is not an HTTP or HTTPS link', true],
  [movedTo('/other'), { status: 503 }, "The feed's new address could not be read.", false],
  [movedTo('/other'), '<rss><channel>', 'listing is incomplete', true],
])(
  'if the link %s returns %j, the episodes already read are kept and a failure is reported',
  async (link, other, problem, permanent) => {
    const listing = await listingOf(RSS_URL, { '/feed': rss(link, item(1)), '/other': other });
    expect(namesOf(listing)).toBe('1.mp3');
    expect(listing.report.failure).toMatchObject({ message: expect.stringContaining(problem), permanent });
  },
);

test.each([
  ['/other', { status: 410 }, "The feed's new address could not be read. show.test returned 410"],
  ['/other', '<html>For sale</html>', 'did not return an RSS or Atom feed'],
  ['feed:other', '', 'new address is not an HTTP or HTTPS link'],
])('a stale new address %s that returns %j is left out without failing the listing', async (address, other, reason) => {
  const listing = await listingOf(RSS_URL, { '/feed': rss(movedTo(address), item(1)), '/other': other });
  expect([namesOf(listing), listing.leftOut, listing.problem]).toEqual([
    '1.mp3',
    [expect.stringContaining(reason)],
    null,
  ]);
});

test.each([
  [
    'a cut',
    rss(movedTo('/new'), item(1)).replace('</channel></rss>', '<item>'),
    '1.mp3 2.mp3',
    'listing is incomplete',
  ],
  ['a missing page', rss(movedTo('/new'), next('/gone'), item(1)), '1.mp3 2.mp3', 'returned 404'],
  ['a busy page', rss(movedTo('/new'), next('/busy'), item(1)), '1.mp3', 'returned 503'],
])('%s at the old address is reported as a problem', async (_case, feed, names, problem) => {
  const site = { '/feed': feed, '/gone': { status: 404 }, '/busy': { status: 503 }, '/new': rss(item(2), item(1)) };
  const listing = await listingOf(RSS_URL, site);
  expect([namesOf(listing), listing.problem]).toEqual([names, expect.stringContaining(problem)]);
});

test('a new address supplies the file that an entry of the old address lacks', async () => {
  const site = { '/feed': rss(movedTo('/new'), item(1, { inside: '' })), '/new': rss(item(1)) };
  expect(namesOf(await listingOf(RSS_URL, site))).toBe('1.mp3');
});

test("a moved RSS feed keeps its episode keys, and the new site receives none of the user's secrets", async () => {
  const site = {
    '/feed': rss(movedTo('https://host.test/new'), item(1)),
    '/new': rss(item(2), item(1, { guid: 'new' })),
  };
  const { files, requests } = await listingOf('https://me:pw@show.test/feed', site, { headers: { 'x-key': 'k' } });
  expect(requests.map(({ href, headers }) => [href, headers['x-key'], headers.authorization])).toEqual([
    [RSS_URL, 'k', `Basic ${btoa('me:pw')}`],
    ['https://host.test/new', undefined, undefined],
  ]);
  expect(files.map(({ key, source }) => [key, source.url.href, source.headers])).toEqual([
    ['g1 0', 'https://me:pw@show.test/1.mp3', { 'x-key': 'k' }],
    ['g2 0', 'https://host.test/2.mp3', undefined],
  ]);
});

test.each([
  ['?token=abc123', '', '1.mp3'],
  ['?show=1&token=abc123', '?show=1', '1.mp3'],
  ['?show=1', '?show=2', '1.mp3 2.mp3'],
  ['', '?show=2', '1.mp3 2.mp3'],
])(
  'an RSS feed with the query "%s" whose new address is the same path with "%s" lists %s',
  async (query, named, names) => {
    const listing = await listingOf(RSS_URL + query, {
      [`/feed${query}`]: rss(movedTo(RSS_URL + named), item(1)),
      [`/feed${named}`]: rss(item(2), item(1, { inside: audio('teaser') })),
    });
    expect([namesOf(listing), listing.leftOut]).toEqual([names, []]);
  },
);

test('an RSS feed that is truncated at any position is reported as incomplete', async () => {
  const notes = `<description><![CDATA[a <b>b</b>]]></description><!-- c -->${audio(2)}`;
  const whole = rss(item(2, { inside: notes }), item(1));
  for (let length = '<rss'.length; length < whole.length - 1; length++) {
    const { problem } = await listingOf(RSS_URL, { '/feed': whole.slice(0, length) });
    expect(problem, whole.slice(0, length)).toContain('listing is incomplete');
  }
});

test.each([
  ['CDATA section', '<description><![CDATA[a</description>', '<description><![CDATA[b]]></description>'],
  ['comment', '<!-- a', '<!-- b -->'],
])("an unclosed %s is reported, and no episode gets the next episode's audio", async (_case, unclosed, closed) => {
  const items = [item(3, { inside: unclosed + audio(3) }), item(2, { inside: closed + audio(2) }), item(1)];
  const listing = await listingOf(RSS_URL, { '/feed': rss(...items) });
  expect([listing.paths, listing.problem]).toEqual([
    ['2026-03-01 E1.mp3'],
    expect.stringContaining('XML is malformed'),
  ]);
});

test('an unclosed quote that hides an enclosure is reported', async () => {
  const feed = rss(item(2, { inside: `<itunes:image href="a.jpg/>${audio(2)}` }), item(1));
  const { paths, problem } = await listingOf(RSS_URL, { '/feed': feed });
  expect([paths, problem]).toEqual([['2026-03-01 E1.mp3'], expect.stringContaining('XML is malformed')]);
});

test.each([
  [
    'markup in its notes',
    rss(item(2, { inside: `<description><![CDATA[<item>a</item>]]></description>${audio(2)}` }), item(1)),
  ],
  ['an item in a comment', rss(`<!-- ${item(3)} -->`, item(2), item(1))],
  ['an item without its end tag', rss(item(2).replace('</item>', ''), item(1))],
  ['text after its end', `${rss(item(2), item(1))}<br>cached`],
])('an RSS feed with %s is listed completely', async (_case, feed) => {
  const { paths, leftOut } = await listingOf(RSS_URL, { '/feed': feed });
  expect([paths, leftOut]).toEqual([['2026-03-01 E1.mp3', '2026-03-02 E2.mp3'], []]);
});

const content = (name, more = '') => `<media:content url="/${name}" ${more}/>`;
const cover = '<enclosure url="/c.jpg" type="image/jpeg"/>';
const pdf = '<enclosure url="/n.pdf" type="application/pdf"/>';
test.each([
  [content('c.jpg') + content('a.mp3'), { 'g1 0': 'a.mp3' }, null],
  [content('c', 'medium="image"') + content('v', 'type="video/mp4"'), { 'g1 0': 'v' }, null],
  [
    `<media:group>${content('c.png')}${content('hd.mp4')}${content('sd.mp4')}</media:group>`,
    { 'g1 0': 'hd.mp4' },
    null,
  ],
  [`<media:content medium="video"/>${content('c.jpg')}${content('paper.pdf')}`, { 'g1 0': 'paper.pdf' }, null],
  [content('c.jpg'), { 'g1 0': 'c.jpg' }, null],
  [content('a.ogg') + audio('a'), { 'g1 0': 'a.mp3' }, null],
  [cover + audio('a'), { 'g1 0': 'c.jpg', 'g1 1': 'a.mp3' }, null],
  [cover + content('c.jpg') + content('a.mp3'), { 'g1 0': 'c.jpg', 'g1 1': 'a.mp3' }, null],
  [pdf + content('a.mp3'), { 'g1 0': 'n.pdf', 'g1 1': 'a.mp3' }, null],
  [pdf + content('c.jpg') + content('copy.pdf'), { 'g1 0': 'n.pdf' }, null],
  [`<enclosure url="/play"/>${content('a.ogg')}${content('play', 'medium="audio"')}`, { 'g1 0': 'play' }, null],
  ['<enc:enclosure rdf:resource="/a.mp3"/>', { 'g1 0': 'a.mp3' }, null],
  ['<category>x</category>'.repeat(3000) + audio('a'), { 'g1 0': 'a.mp3' }, null],
  [content('a.mp3') + content('b.mp3'), { 'g1 0': 'a.mp3' }, 'several media files'],
  [`<enclosure url="magnet:?xt=1"/>${audio('a')}`, { 'g1 1': 'a.mp3' }, 'no HTTP or FTP link'],
  ['<enclosure url=""/>', {}, 'no HTTP or FTP link'],
  ['<link>https://show.test/post</link>', {}, 'no attached file'],
])('the right media files of an entry are selected, case %#', async (inside, taken, reason) => {
  const { files, leftOut, problem } = await listingOf(RSS_URL, { '/feed': rss(item(1, { inside })) });
  expect(Object.fromEntries(files.map(({ key, source }) => [key, source.url.pathname.slice(1)]))).toEqual(taken);
  expect([leftOut, problem]).toEqual([reason ? [expect.stringMatching(`^2026-03-01 E1: .*${reason}`)] : [], null]);
  expect(files.filter(({ isSizeExact }) => isSizeExact)).toEqual([]);
});

test('paged Atom feeds and RDF feeds are read', async () => {
  const entry = (n) => `<entry><id>${n}</id><title>E${n}</title><link rel="enclosure" href="${n}.mp3"/></entry>`;
  const site = {
    '/feed': `<feed><link rel="next" href="/2"/>${entry(2)}</feed>`,
    '/2': `<feed>${entry(1)}</feed>`,
    '/rdf': `<rdf:RDF><channel><title>Old</title></channel><item><title>E1</title><dc:date>2026-03-01</dc:date>
      <enc:enclosure rdf:resource="/play" enc:type="audio/mpeg" enc:length="70"/></item></rdf:RDF>`,
  };
  expect((await listingOf(RSS_URL, site)).paths).toEqual(['E1.mp3', 'E2.mp3']);
  expect(await listingOf('https://show.test/rdf', site)).toMatchObject({
    name: 'Old',
    files: [{ path: '2026-03-01 E1.mp3', size: 70 }],
  });
});

// The quick suite reaches this limit in large-rss-feed.test.ts.
if (FULL_MATRIX)
  test('a long xml:base counts towards the limits', async () => {
    const feed = rss('<item><enclosure url="a"/></item>'.repeat(7000)).replace(
      '>',
      ` xml:base="/${'b'.repeat(16000)}/">`,
    );
    await expect(listingOf(RSS_URL, { '/feed': feed })).rejects.toThrow('characters in its links and names');
  });
