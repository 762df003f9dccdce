import { noise } from './bytes.ts';
import { PARTNERS } from './partners.ts';
import { startRelay } from './relay.ts';
import { startSite } from './site.ts';
import { startInProcess } from './towline.ts';

export const INVOICE = noise(70_000, 'invoice');
export const ANOTHER = noise(70_000, 'another');

/**
 * Starts a server whose user has the connection "partner". The partner is behind a relay, `line`, that the test can
 * interrupt. `kind` is a key of `PARTNERS` or a function that starts the partner.
 */
export async function withPartner(
  kind,
  { start = startInProcess, settings = {}, connection = {}, body = INVOICE } = {},
) {
  const [partner, { server, ann }] = await Promise.all([(PARTNERS[kind] ?? kind)(), start(settings)]);
  const line = partner.port && (await startRelay(partner.port, partner.behindLine));
  const proper = { name: 'partner', ...partner.settings(line?.port) };
  const changes = typeof connection === 'function' ? connection(partner) : connection;
  const { id } = await ann.call('addConnection', { body: { ...proper, ...changes } });
  const site = await startSite((visit) => visit.file(visit.path.endsWith('?another') ? ANOTHER : body));
  const queue = (name, rest = {}) => ann.queue(`${site.url}/${name}`, { destination: 'partner', ...rest });
  const deliver = async (...request) => ann.ended((await queue(...request)).id);
  return { partner, server, ann, line, site, id, proper, queue, deliver };
}
