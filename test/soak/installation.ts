import { startBalancer } from '../support/nginx.ts';
import { PARTNERS } from '../support/partners.ts';
import { startPostgres } from '../support/postgres.ts';
import { startRedis } from '../support/redis.ts';
import { startRelay } from '../support/relay.ts';
import { Program } from '../support/towline.ts';
import { NODES } from './plan.ts';

/** The nodes share these slots. */
const BACKGROUND_SLOTS = 36;

const SETTINGS = {
  TOWLINE_WORKER_LEASE: '4s',
  TOWLINE_STALL_TIMEOUT: '5s',
  TOWLINE_RETRY_DELAYS: '200ms,500ms,1s*30',
  TOWLINE_MAX_PER_SITE: '10',
  TOWLINE_MAX_IMMEDIATE: '500',
};

/**
 * Starts nodes behind nginx, two partners that belong to a team, and a third partner. PostgreSQL gets three nodes, and SQLite one node.
 * Each node has its own relays to PostgreSQL and Redis.
 */
export async function startInstallation(database) {
  const postgres = database === 'postgres' ? await startPostgres({ durable: true }) : undefined;
  const redis = await startRedis();
  const nodeCount = postgres ? NODES : 1;
  const direct = new Program({
    ...SETTINGS,
    TOWLINE_MAX_BACKGROUND: String(BACKGROUND_SLOTS / nodeCount),
    TOWLINE_DATABASE_URL: postgres?.url,
  });
  const owner = await direct.addUser('ann', { admin: true });
  const colleague = await direct.addUser('bob');
  const nodes = [];
  while (nodes.length < nodeCount) {
    const lines = { postgres: postgres && (await startRelay(postgres.port)), redis: await startRelay(redis.port) };
    const node = direct.sibling({
      TOWLINE_DATABASE_URL: postgres && Object.assign(new URL(postgres.url), { port: lines.postgres.port }).href,
      TOWLINE_REDIS_URL: `redis://127.0.0.1:${lines.redis.port}`,
    });
    nodes.push(Object.assign(node, { lines }));
  }
  await Promise.all(nodes.map((node) => node.start()));

  const ann = owner.at({ url: await startBalancer(nodes), dataDir: direct.dataDir });

  const teams = [];
  for (const name of ['ops', 'night']) {
    teams.push(await ann.call('addTeam', { body: { name, joins: true } }));
    await ann.call('setMember', { id: teams.at(-1).id, userName: 'bob', body: { role: 'operator' } });
  }

  const partners = { folder: await PARTNERS.folder(), sftp: await PARTNERS.sftp() };
  const partnerLine = await startRelay(partners.sftp.port);
  const connections = [];
  for (const [name, partner] of Object.entries(partners)) {
    const body = { name, ...partner.settings(partnerLine.port), team: 'ops', marker: '{name}.done', maxAtOnce: 4 };
    connections.push({ id: (await ann.call('addConnection', { body })).id, body });
  }

  // Nobody collects from this partner. Without a marker, its deliveries overlap.
  const ordered = await PARTNERS.sftp();
  const partnerLines = [partnerLine, await startRelay(ordered.port)];
  await ann.call('addConnection', { body: { name: 'ordered', ...ordered.settings(partnerLines[1].port) } });

  const processes = nodes.map((node) => node.process);
  const bob = colleague.at(ann.server);
  return { postgres, redis, nodes, direct, ann, bob, teams, connections, partners, ordered, partnerLines, processes };
}
