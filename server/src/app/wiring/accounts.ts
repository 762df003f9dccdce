import { AuditTrail } from '../../accounts/audit-trail.ts';
import { Credentials } from '../../accounts/credentials.ts';
import { FirstAdmin } from '../../accounts/first-admin.ts';
import { SingleSignOn } from '../../accounts/single-sign-on.ts';
import { Teams } from '../../accounts/teams.ts';
import { Users } from '../../accounts/users.ts';
import { handOver } from '../../admin/hand-over.ts';
import type { Services } from '../../api/services.ts';
import { cancelTeamWork } from '../../transfers/departed-senders.ts';
import type { Foundation } from './foundation.ts';

type AccessServices = Pick<
  Services,
  'users' | 'credentials' | 'firstAdmin' | 'sso' | 'allowsPasswords' | 'teams' | 'auditTrail' | 'handOver'
>;

/** Accounts, teams and signing in. */
export function wireAccess({ config, clock, log, queue, box }: Foundation): AccessServices {
  const { database } = queue;
  const users = new Users(database);
  const teams = new Teams(database, users, (...call) => cancelTeamWork(queue, ...call), config.sso !== null);
  return {
    users,
    teams,
    credentials: new Credentials(database, clock),
    firstAdmin: new FirstAdmin(users, box),
    sso: config.sso && new SingleSignOn(config.sso, { database, box, users, teams, log }),
    allowsPasswords: config.TOWLINE_PASSWORDS === 'on',
    auditTrail: new AuditTrail(database),
    handOver: (...call) => handOver(queue, box, ...call),
  };
}
