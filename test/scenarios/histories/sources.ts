// The sources that the schedules in files.test.ts fetch from. Each reports the files that it offers to its
// `Collection`.
import { rssOf, sendPage } from '../../support/indexes.ts';
import { startSite } from '../../support/site.ts';

export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

/** The content is binary, because a short text would be refused as an episode. `idIn` reads the id back. */
export const contentOf = (id, size = 0) => Buffer.from(`\0${id}\0`.padEnd(size));
export const idIn = (content) => String(content).split('\0')[1];

export async function startPodcast(collection) {
  const episodes = [];
  const podcast = { isInMaintenance: false };
  const site = await startSite((visit) => {
    const episode = episodes.find(({ url }) => url === visit.path.split('?')[0]);
    if (episode) return episode.file.isBroken ? visit.reply(400) : visit.file(contentOf(episode.guid));
    if (visit.path !== '/feed') return visit.file(contentOf('maintenance page'));
    if (podcast.isInMaintenance)
      return sendPage(visit, 'Back soon. <a href="/terms.pdf">Terms</a> <a href="/logo.png">Logo</a>');
    // The episode links get a new signature on every request.
    const signed = episodes.map((one) => ({ ...one, url: `${one.url}?signature=${visit.number}` }));
    return visit.reply(200, { 'content-type': 'application/rss+xml' }, rssOf(signed));
  });
  return Object.assign(podcast, {
    settings: { url: `${site.url}/feed`, follow: true },
    add(name, date) {
      const file = collection.offer(name, date);
      episodes.unshift({ file, guid: file.id, title: name, day: date, url: `/${name}.mp3` });
      return file;
    },
  });
}

/**
 * Starts a site for a link with a date. It has a file for each day up to `today()`. Today's file is missing while
 * `isLate` is set.
 */
export async function startArchive(collection, today) {
  const archive = { isLate: false };
  const site = await startSite((visit) => {
    const day = visit.path.slice(1, 11);
    const isThere = day < today() || (day === today() && !archive.isLate);
    return isThere ? visit.file(contentOf(`${collection.settings.name} ${day}`)) : visit.reply(404);
  });
  return Object.assign(archive, {
    settings: { url: `${site.url}/{date}.bin` },
    ask: (dueAt) => collection.offer(dayOf(dueAt), dueAt, `${collection.settings.name} ${dayOf(dueAt)}`),
  });
}

/** A folder on the connection "supplier". */
export function startFolder(collection, supplier) {
  const pathOf = (name) => `${collection.settings.name}/${name}.bin`;
  return {
    pathOf,
    settings: { from: 'ops/supplier', fromFolder: collection.settings.name, pattern: '*.bin' },
    async add(name, date, size) {
      const file = collection.offer(name, date);
      await supplier.put(pathOf(name), contentOf(file.id, size), date);
      return file;
    },
  };
}
