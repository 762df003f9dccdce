import { expect, test } from 'vitest';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

test('a pasted RSS feed offers a choice of files even if not all its pages can be counted', async () => {
  const { ann } = await startInProcess();
  const first = '<rss><link rel="next" href="/2"/><item><enclosure url="/a.mp3"/></item></rss>';
  const tooLarge = `<rss xml:base="/${'b'.repeat(16000)}/">${'<item><enclosure url="a"/></item>'.repeat(7000)}</rss>`;
  const site = await startSite((visit) => visit.reply(200, {}, visit.path === '/2' ? tooLarge : first));
  const { error } = await ann.download(`${site.url}/feed.xml`, { offerChoice: true });
  expect(error.message).toBe('This link is an RSS or Atom feed with many pages.');
});
