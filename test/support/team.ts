import { distantCron } from './clock.ts';
import { INVOICE } from './partner-setup.ts';
import { PARTNERS } from './partners.ts';
import { startSite } from './site.ts';
import { startInProcess } from './towline.ts';

export const FEED = {
  name: 'rates',
  connection: 'bank',
  pattern: '*.csv',
  every: '1h',
  settle: '0s',
  owner: 'Treasury',
};
export const LATER = { startAt: '2999-01-01T00:00:00Z' };

/**
 * Sets up the team "ops" with the connection "bank". Ann, the admin, manages the team. A link that contains "slow"
 * stalls on its first request.
 */
export async function withTeam(roles = {}, { kind = 'folder', team = 'ops', settings = {} } = {}) {
  const [{ server, ann }, bank] = await Promise.all([startInProcess(settings), PARTNERS[kind]()]);
  const { id: teamId } = await ann.call('addTeam', { body: { name: 'ops' } });
  const setRole = (userName, role) =>
    role
      ? ann.call('setMember', { id: teamId, userName, body: { role } })
      : ann.call('removeMember', { id: teamId, userName });
  const users = {};
  for (const [name, role] of Object.entries({ ann: 'manager', ...roles })) {
    if (name !== 'ann') users[name] = await server.addUser(name);
    await setRole(name, role);
  }
  const proper = { name: 'bank', ...bank.settings(bank.port) };
  const { id: bankId } = await ann.call('addConnection', { body: { ...proper, team } });
  const stalls = ({ path }) => path.includes('slow') && site.visits.filter((visit) => visit.path === path).length === 1;
  const site = await startSite((visit) => visit.file(INVOICE, { fault: stalls(visit) && { at: 1000, kind: 'stall' } }));
  const send = (user, name, rest) => user.queue(`${site.url}/${name}`, { destination: 'bank', ...rest });
  const deliver = async (user, ...request) => user.ended((await send(user, ...request)).id);
  const schedule = {
    name: 'nightly',
    cron: distantCron(),
    timezone: 'UTC',
    url: `${site.url}/{date}.csv`,
    destination: 'bank',
  };
  return { server, ann, ...users, teamId, setRole, bank, bankId, proper, site, send, deliver, schedule };
}
