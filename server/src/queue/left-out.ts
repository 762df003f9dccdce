import type { ListingReport } from '../model/listing-report.ts';
import { changeGroup } from './group-actions.ts';
import type { Transaction } from './transaction.ts';

/** Replaces the record of what a group's listing left out. The group must exist. */
export async function recordLeftOut(
  transaction: Transaction,
  groupId: string,
  { leftOut, leftOutCount }: ListingReport,
): Promise<void> {
  const { sql } = transaction;
  await sql.deleteFrom('left_out').where('group_id', '=', groupId).execute();
  if (leftOutCount > 0)
    await sql
      .insertInto('left_out')
      .values({ group_id: groupId, entries: JSON.stringify(leftOut) })
      .execute();
  await changeGroup(transaction, groupId, { left_out_count: leftOutCount });
}
