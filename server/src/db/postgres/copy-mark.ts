import { sql as raw } from 'kysely';
import type { CopyMark } from '../database.ts';

/** The id of the table `witness`, and the id of the transaction that wrote its only row. */
const WITNESS = raw`(select tableoid::text || ' ' || xmin::text from witness)`;

/**
 * Loading a dump gives the witness new ids. A restart, a vacuum, a standby and pg_upgrade all preserve the recorded
 * ids.
 */
export const postgresCopyMark: CopyMark = {
  async isSet(sql) {
    const { rows } = await raw`select 1 from installation where witness is distinct from ${WITNESS}`.execute(sql);
    return rows.length > 0;
  },
  async clear(sql) {
    // Rewrite the witness row, because loading a later dump into another new server could produce the same ids as this
    // load.
    await raw`update witness set renewals = renewals + 1`.execute(sql);
    await raw`update installation set witness = ${WITNESS}`.execute(sql);
  },
};
