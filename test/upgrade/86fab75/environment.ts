// The external servers and folders that the program uses before and after the upgrade.
import { join } from 'node:path';
import { filesBelow } from '../../support/account.ts';
import { startHook } from '../../support/inbox.ts';
import { PARTNERS } from '../../support/partners.ts';
import { freePort } from '../../support/processes.ts';
import { startProvider } from '../../support/provider.ts';
import { startRelay } from '../../support/relay.ts';
import { startSite } from '../../support/site.ts';
import { CUT_AT, contentOf, nameIn } from '../inputs.ts';

/** The files of each directory index. */
const INDEXES = { '/album/': ['one.txt', 'two words.txt'], '/season/': ['first.txt', 'half-second.txt'] };

/** The episodes of each podcast when the old program is killed, as titles with their dates. */
export const EPISODES = {
  talk: { talk1: '2026-01-01', talk2: '2026-01-02', talk3: '2026-01-03', talk4: '2026-01-04' },
  typo: { typo1: '2062-01-01', typo2: '2026-01-02' },
  news: { news1: '2026-01-01', news2: '2026-01-02' },
};

function rssOf(episodes, origin) {
  const items = Object.entries(episodes).map(
    ([title, date]) =>
      `<item><guid>${title}</guid><title>${title}</title><pubDate>${new Date(date).toUTCString()}</pubDate>` +
      `<enclosure url="${origin}/${title}.mp3" type="audio/mpeg"/></item>`,
  );
  return `<?xml version="1.0"?><rss version="2.0"><channel>${items.reverse().join('')}</channel></rss>`;
}

function indexOf(path) {
  const links = INDEXES[path].map((name) => `<a href="${encodeURIComponent(name)}">${name}</a>`);
  return `<html><title>Index of ${path}</title><h1>Index of ${path}</h1><a href="../">../</a>${links.join('')}</html>`;
}

/** Starts the site. Before the upgrade, it interrupts each file whose name starts with "half". */
async function startPublisher(isUpgraded) {
  const site = await startSite((visit) => {
    const name = nameIn(visit);
    if (site.pages[name]) return visit.reply(200, { 'content-type': 'text/html' }, site.pages[name]);
    if (INDEXES[visit.path]) return visit.reply(200, { 'content-type': 'text/html' }, indexOf(visit.path));
    if (site.episodes[name])
      return visit.reply(
        200,
        { 'content-type': 'application/rss+xml' },
        rssOf(site.episodes[name], `http://${visit.headers.host}`),
      );
    // Serve binary content, because a short text would be refused as an episode.
    if (name.endsWith('.mp3')) return visit.file(Buffer.from(`\0${name}`));
    return visit.file(contentOf(name), {
      fault: !isUpgraded && name.startsWith('half') && { at: CUT_AT, kind: 'cut' },
    });
  });
  return Object.assign(site, { episodes: structuredClone(EPISODES), pages: {} });
}

export async function startEnvironment({ isUpgraded }) {
  const [partner, disks, port] = [await PARTNERS.webdav(), await PARTNERS.folder(), await freePort()];
  const claims = {
    zoe: { preferred_username: 'zoe', groups: ['staff', 'leads'] },
    yan: { preferred_username: 'yan', groups: ['staff', 'leads'] },
    max: { preferred_username: 'max', groups: ['admins'] },
  };
  const provider = await startProvider(`http://127.0.0.1:${port}/api/sso`, claims);
  const servers = {
    partner,
    offline: Object.assign(await startRelay(partner.port), { isDown: !isUpgraded }),
    site: await startPublisher(isUpgraded),
    annHook: await startHook(),
    bobHook: await startHook(),
    catHook: await startHook(),
    teamHook: await startHook(),
  };
  return {
    servers,
    claims,
    /** The parent folder of all server folders. */
    disks: {
      ...disks,
      filesIn: (folder) => filesBelow(join(disks.root, folder)).filter((path) => !path.startsWith('.towline')),
    },
    folders: { partner: partner.root, disks: disks.root },
    variables: { DISKS: disks.root, ISSUER: provider.TOWLINE_OIDC_ISSUER },
    settings: {
      ...provider,
      TOWLINE_PORT: String(port),
      TOWLINE_OIDC_GROUP: 'staff',
      TOWLINE_OIDC_ADMIN_GROUP: 'admins',
    },
  };
}
