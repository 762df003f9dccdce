// Delivers consecutive files to one connection in their order. While one file is published, the next files are already
// being uploaded under their temporary names.

import type { ErrorCode } from '@towline/shared';
import { SECOND } from '../../lib/clock.ts';
import type { Outcome } from '../../model/job.ts';
import type { SetDependencies } from './download-set.ts';
import { type Member, RETURNED } from './member.ts';

const UPLOADS_AT_ONCE = 4;
/** After this time a set starts no further upload, so that its slot is offered to other users. */
const LAST_UPLOAD_AFTER_MS = 5 * SECOND;
/** These failures describe the partner's files. The overlap cannot have caused them. */
const FILE_ERROR_CODES: ErrorCode[] = ['name_taken', 'outcome_unknown'];

const NO_FETCH = {
  slot: undefined,
  earlierFetch: async () => null,
  mustWaitToStream: () => false,
  onFetched: async () => {},
};

export async function runDeliverySet(
  { deps, pace, recorder }: SetDependencies,
  members: Member[],
  lane: string,
): Promise<void> {
  const deadline = deps.clock.now() + LAST_UPLOAD_AFTER_MS;

  /** The overlap itself may have caused a failure. A delivery that fails before its turn is therefore repeated alone. */
  function onEnd(member: Member, outcome: Outcome): Outcome {
    if ((outcome.kind !== 'waiting' && outcome.kind !== 'failed') || FILE_ERROR_CODES.includes(outcome.failure.code))
      return outcome;
    pace.avoidSets(lane);
    return member.isReserved ? RETURNED : outcome;
  }

  function upload(member: Member): void {
    const mayStart = !member.isStopped && deps.clock.now() < deadline && !pace.avoidsSets(lane);
    if (!member.hasRun && (mayStart || !member.isReserved))
      member.run(deps, NO_FETCH, (outcome) => onEnd(member, outcome));
  }

  const waiting = [...members];
  for (let hasTurn = true; hasTurn; ) {
    for (const member of waiting.slice(0, UPLOADS_AT_ONCE)) upload(member);
    await recorder.settle(waiting.splice(0, 1), async (ended) => {
      const [next] = waiting;
      // Both writes share a database commit, so no claim finds the connection free in between.
      [, hasTurn] = await Promise.all([recorder.finish(ended), next?.isUnderWay ? recorder.start(next) : false]);
    });
  }
  await Promise.all(waiting.map((member) => recorder.abandon(member)));
}
