import type { ConnectionRights, ConnectionSettings, ConnectionTest } from '@towline/shared';
import type { ProbeResult } from '../model/remote.ts';
import { protocolOf } from '../storage/protocols.ts';
import { DIRECT_MODE_ADVICE } from '../storage/remote/rights.ts';
import { usesTemporaryFiles } from './connection-settings.ts';

const VERBS: Record<keyof ConnectionRights, string> = {
  list: 'list',
  look: 'look up',
  write: 'write',
  rename: 'rename',
  remove: 'delete',
};
const REMEDY = `Ask the server's owner for that permission, or ${DIRECT_MODE_ADVICE}.`;
const NO_TEST_FILE = 'No test file was written, because the partner might have processed it.';

function verbsOf(rights: ConnectionRights, value: boolean): string {
  const verbs = Object.entries(VERBS).filter(([right]) => rights[right as keyof ConnectionRights] === value);
  return verbs.map(([, verb]) => verb).join(', ');
}

/** Returns the reason why deliveries cannot work, or null if there is none. */
function obstacleOf(
  settings: ConnectionSettings,
  { list, look, write, rename, reason = '' }: ProbeResult,
): string | null {
  if (write === false) {
    const use = list
      ? 'These permissions are enough to download and watch files, but not'
      : 'These permissions are not enough';
    const hint = protocolOf(settings).advice?.onNoWrite ?? 'A subfolder may have more permissions.';
    return `${use} to deliver files to this folder. ${reason} ${hint}`;
  }
  if (settings.direct || !usesTemporaryFiles(settings)) return null;
  if (rename === false) return `Deliveries need permission to rename their temporary files. ${REMEDY}`;
  return look ? null : `Deliveries need permission to look up their temporary files. ${REMEDY}`;
}

function caveatsOf(settings: ConnectionSettings, probeResult: ProbeResult): string[] {
  const { list, write, remove, leftover, madeFolder, reason = NO_TEST_FILE } = probeResult;
  const onNoRemove =
    protocolOf(settings).advice?.onNoRemove ?? 'Partial files from interrupted uploads cannot be deleted.';
  return [
    write === null && `Writing could not be fully tested. The first delivery will show whether it works. ${reason}`,
    !list && 'Expected files and schedules cannot watch this folder, because they need permission to list it.',
    remove === false && !settings.direct && write !== false && onNoRemove,
    leftover &&
      `The test file "${leftover}" could not be deleted. It is still on the server, or the partner has collected it.`,
    madeFolder && `The folder "${madeFolder}" was created for temporary files.`,
  ].filter((caveat) => typeof caveat === 'string');
}

/** Reports what the account may do, and whether deliveries can work with these settings. */
export function buildTestReport(settings: ConnectionSettings, probeResult: ProbeResult): ConnectionTest {
  const { reason: _reason, leftover: _leftover, madeFolder: _madeFolder, ...rights } = probeResult;
  const [allowed, denied] = [verbsOf(rights, true), verbsOf(rights, false)];
  const obstacle = obstacleOf(settings, probeResult);
  const sentences = [
    settings.type === 'folder' ? 'The folder is accessible.' : 'The login works.',
    allowed && `Allowed: ${allowed}.`,
    denied && `Not allowed: ${denied}.`,
    obstacle,
    ...caveatsOf(settings, probeResult),
  ];
  return { ok: !obstacle && probeResult.write, message: sentences.filter(Boolean).join(' '), hostKey: null, rights };
}
