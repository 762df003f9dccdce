import type { ConnectionRights, ConnectionSettings, ConnectionTest } from '@towline/shared';
import type { ProbeResult } from '../model/remote.ts';
import { protocolOf } from '../storage/protocols.ts';
import { DIRECT_MODE_ADVICE } from '../storage/remote/rights.ts';
import { usesTemporaryFiles } from './connection-settings.ts';

const VERBS: Record<keyof ConnectionRights, string> = {
  list: 'list',
  look: 'look up a name',
  write: 'write',
  rename: 'rename',
  remove: 'delete',
};
const REMEDY = `Ask the partner for that, or ${DIRECT_MODE_ADVICE}.`;
const NO_TEST_FILE = 'No test file was written, since the partner might have got it.';

function verbsOf(rights: ConnectionRights, value: boolean, type: 'conjunction' | 'disjunction'): string {
  const verbs = Object.entries(VERBS).filter(([right]) => rights[right as keyof ConnectionRights] === value);
  return new Intl.ListFormat('en-GB', { type }).format(verbs.map(([, verb]) => verb));
}

/** Returns the reason why deliveries cannot work, or null if there is none. */
function obstacleOf(
  settings: ConnectionSettings,
  { list, look, write, rename, reason = '' }: ProbeResult,
): string | null {
  if (write === false) {
    const use = list ? 'That is enough to fetch and watch files, but not' : 'That is not enough';
    const hint = protocolOf(settings).advice?.onNoWrite ?? 'A folder below it may allow more.';
    return `${use} to deliver to this folder. ${reason} ${hint}`;
  }
  if (settings.direct || !usesTemporaryFiles(settings)) return null;
  if (rename === false) return `A delivery needs to rename its temporary file. ${REMEDY}`;
  return look ? null : `A delivery needs to look up its temporary file. ${REMEDY}`;
}

function caveatsOf(settings: ConnectionSettings, probeResult: ProbeResult): string[] {
  const { list, write, remove, leftover, madeFolder, reason = NO_TEST_FILE } = probeResult;
  const onNoRemove = protocolOf(settings).advice?.onNoRemove ?? 'The remains of a broken upload will stay there.';
  return [
    write === null && `Writing could not be tried in full, so only a delivery will show whether that works. ${reason}`,
    !list && 'Feeds and schedules cannot watch it, as they need to list.',
    remove === false && !settings.direct && write !== false && onNoRemove,
    leftover && `The test file "${leftover}" could not be deleted. It is still there, or the partner has taken it.`,
    madeFolder && `The folder "${madeFolder}" was made for temporary files.`,
  ].filter((caveat) => typeof caveat === 'string');
}

/** Reports what the account may do, and whether deliveries can work with these settings. */
export function buildTestReport(settings: ConnectionSettings, probeResult: ProbeResult): ConnectionTest {
  const { reason: _reason, leftover: _leftover, madeFolder: _madeFolder, ...rights } = probeResult;
  const [allowed, denied] = [verbsOf(rights, true, 'conjunction'), verbsOf(rights, false, 'disjunction')];
  const obstacle = obstacleOf(settings, probeResult);
  const sentences = [
    'The login works.',
    allowed && `The account may ${allowed}.`,
    denied && `It may not ${denied}.`,
    obstacle,
    ...caveatsOf(settings, probeResult),
  ];
  return { ok: !obstacle && probeResult.write, message: sentences.filter(Boolean).join(' '), hostKey: null, rights };
}
