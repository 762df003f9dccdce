import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isReserved, transition } from './transition.ts';

const NOW = 1_000_000;
const HOUR = 3_600_000;
const failureWith = (code) => ({ code, message: 'It failed.', permanent: false });
const failure = failureWith('network');

const rowIn = (status, columns = {}) => ({
  status,
  mode: status === 'prepared' ? 'immediate' : 'background',
  hold: null,
  outdated: null,
  cancel_reason: null,
  claim_token: status === 'running' || status === 'committing' ? 'old' : null,
  attempts: 1,
  error: null,
  error_code: null,
  ended_at: ['done', 'failed', 'cancelled'].includes(status) ? 1 : null,
  due_at: 0,
  step: 'fetch',
  commit_intent: null,
  destination_kind: 'home',
  ...columns,
});

const EVENTS = {
  start: {},
  background: { reason: 'user' },
  pause: {},
  resume: { dueAt: 0 },
  resume_group: {},
  cancel: { reason: 'user' },
  undo_cancel: {},
  retry: {},
  end_retry_delay: {},
  reserve: { token: 'new', expiresAt: NOW + 1 },
  end_reservation: {},
  claim: { token: 'new', expiresAt: NOW + 1 },
  begin_commit: {},
  withdraw_commit: {},
  finish: {},
  queue_delivery: {},
  retry_later: { failure, delayMs: 5, retries: 2 },
  fail: { failure },
  interrupt: { cause: 'crash' },
  outdate: { because: 'changed' },
  revise: {},
  cancel_outdated: { because: 'withdrawn' },
  restore: {},
  resume_restored: {},
  cancel_restored: {},
};

/** Returns the row after the event, or null if the event does not apply. */
function after(row, type, fields = {}) {
  const next = transition(row, { type, ...EVENTS[type], ...fields }, NOW);
  return next && { ...row, ...next.changes, history: next.history?.type };
}

const STATUSES = ['prepared', 'queued', 'running', 'committing', 'done', 'failed', 'cancelled'];

// Each column is the status before the event, for a transfer without a hold, an error or a cancel flag.
// A dash means that the event does not apply.
const TABLE = `
                  prepared   queued     running    committing done failed cancelled
  start           queued     -          -          -          -    -      -
  background      queued     -          -          -          -    -      -
  pause           queued     queued     running    -          -    -      -
  resume          -          queued     -          -          -    -      -
  resume_group    -          -          -          -          -    -      -
  cancel          cancelled  cancelled  running    -          -    -      -
  undo_cancel     -          -          -          -          -    -      -
  retry           -          -          -          -          -    queued queued
  end_retry_delay -          -          -          -          -    -      -
  reserve         prepared   queued     -          -          -    -      -
  end_reservation -          -          -          -          -    -      -
  claim           -          running    -          -          -    -      -
  begin_commit    -          -          committing committing -    -      -
  withdraw_commit -          -          running    running    -    -      -
  finish          -          -          done       done       -    -      -
  queue_delivery  -          -          queued     queued     -    -      -
  retry_later     -          -          queued     queued     -    -      -
  fail            -          failed     failed     failed     -    -      -
  interrupt       -          -          queued     queued     -    -      -
  outdate         prepared   queued     running    committing -    failed cancelled
  revise          -          queued     -          -          -    failed cancelled
  cancel_outdated -          -          -          -          -    -      -
  restore         queued     queued     -          -          -    -      -
  resume_restored -          -          -          -          -    -      -
  cancel_restored -          -          -          -          -    -      -`;

test('each event takes each status to the status in the table', () => {
  const [header, ...lines] = TABLE.trim()
    .split('\n')
    .map((line) => line.trim().split(/ +/));
  const results = Object.keys(EVENTS).map((type) => [
    type,
    ...header.map((status) => after(rowIn(status), type)?.status ?? '-'),
  ]);
  expect(header).toEqual(STATUSES);
  expect(results).toEqual(lines);
});

test.for([
  [null, 'pause', 'user'],
  [null, 'restore', 'restore'],
  ['user', 'resume', null],
  ['user', 'resume_group', null],
  ['user', 'restore', 'restore_and_user'],
  ['user', 'cancel', null],
  ['restore', 'pause', 'restore_and_user'],
  ['restore', 'resume', null],
  ['restore', 'resume_group', 'restore'],
  ['restore', 'resume_restored', null],
  ['restore', 'cancel_restored', 'restore'],
  ['restore_and_user', 'resume', null],
  ['restore_and_user', 'resume_group', 'restore'],
  ['restore_and_user', 'resume_restored', 'user'],
  ['restore_and_user', 'cancel', 'restore'],
])('a queued transfer with the hold %s has, after %s, the hold %s', ([hold, type, expected]) => {
  expect(after(rowIn('queued', { hold }), type).hold).toBe(expected);
});

const [flagged, diskFull] = [{ cancel_reason: 'tab_closed' }, { error_code: 'disk_full' }];
const RULES = {
  'a cancel flag wins over a failure': ['running', flagged, 'fail', {}, { status: 'cancelled', error: null }],
  'a cancel flag wins over a retry': ['running', flagged, 'retry_later', {}, { status: 'cancelled' }],
  'a cancel flag wins over a delivery': ['running', flagged, 'queue_delivery', {}, { status: 'cancelled' }],
  'a cancel flag wins over a crash': ['running', flagged, 'interrupt', {}, { status: 'cancelled' }],
  'a cancel flag stops the commit': ['running', flagged, 'begin_commit', {}, null],
  'a visible file wins over a cancel flag': ['running', flagged, 'finish', {}, { status: 'done', cancel_reason: null }],
  'a group retry removes the cancel flag': ['running', flagged, 'undo_cancel', {}, { cancel_reason: null }],
  "the user's cancel gives up the bytes": ['queued', { bytes: 5 }, 'cancel', {}, { bytes: 0 }],
  'a closed tab keeps the bytes': ['queued', { bytes: 5 }, 'cancel', { reason: 'tab_closed' }, { bytes: 5 }],
  'a reservation stops another claim': ['queued', { claim_token: 'old' }, 'claim', {}, null],
  'a reserved transfer returns without a trace': [
    'queued',
    { claim_token: 'old' },
    'interrupt',
    {},
    { claim_token: null, attempts: 1, history: undefined },
  ],
  'a pause ends a reservation': ['queued', { claim_token: 'old' }, 'pause', {}, { claim_token: null, hold: 'user' }],
  'a reserved delivery keeps its bytes': [
    'queued',
    { claim_token: 'old', step: 'deliver', bytes: 5 },
    'pause',
    {},
    { claim_token: null, bytes: 5 },
  ],
  'a hold stops the claim': ['queued', { hold: 'user' }, 'claim', {}, null],
  'a hold stops the commit': ['running', { hold: 'user' }, 'begin_commit', {}, null],
  'an interrupted commit is claimed as committing': [
    'queued',
    { commit_intent: '{}' },
    'claim',
    {},
    { status: 'committing' },
  ],
  'a claim counts as an attempt': ['queued', {}, 'claim', {}, { attempts: 2, history: 'attempt' }],
  'a check of a full disk is no attempt': ['queued', diskFull, 'claim', {}, { attempts: 1, history: undefined }],
  'a disk that is still full adds no history': [
    'running',
    diskFull,
    'retry_later',
    { failure: failureWith('disk_full') },
    { history: undefined },
  ],
  'a shutdown is no attempt': ['running', {}, 'interrupt', { cause: 'shutdown' }, { attempts: 0 }],
  'a crash frees a download from its tab': ['running', { mode: 'immediate' }, 'interrupt', {}, { mode: 'background' }],
  'resume keeps a start time': ['queued', { hold: 'user', due_at: 7 }, 'resume', {}, { due_at: 7 }],
  'resume ends a retry delay': [
    'queued',
    { hold: 'user', due_at: 7, error_code: 'network' },
    'resume',
    {},
    { due_at: 0 },
  ],
  'a start time queues a prepared transfer': [
    'prepared',
    {},
    'resume',
    { dueAt: NOW + 1 },
    { status: 'queued', mode: 'background' },
  ],
  'a retry in an immediate group is prepared': ['failed', {}, 'retry', { mode: 'immediate' }, { status: 'prepared' }],
  'a restore marks a failed delivery': [
    'failed',
    { destination_kind: 'connection' },
    'restore',
    {},
    { hold: 'restore' },
  ],
  'an automatic retry keeps the hold of a restore': [
    'failed',
    { hold: 'restore' },
    'retry',
    { mode: 'immediate' },
    { hold: 'restore', mode: 'background' },
  ],
  'a confirmed retry lifts the hold of a restore': [
    'failed',
    { hold: 'restore' },
    'retry',
    { isConfirmed: true },
    { hold: null },
  ],
  'an outdated transfer begins no commit': ['running', { outdated: 'changed' }, 'begin_commit', {}, null],
  'an outdated transfer completes its commit': [
    'committing',
    { outdated: 'changed', commit_intent: '{}' },
    'begin_commit',
    {},
    { status: 'committing' },
  ],
  'an outdated transfer waits after a retry': ['failed', { outdated: 'changed' }, 'retry', {}, { due_at: NOW + HOUR }],
  'a revision ends the wait': [
    'queued',
    { outdated: 'changed', due_at: 7 },
    'revise',
    {},
    { outdated: null, due_at: 0 },
  ],
  'a withdrawal leaves a failed transfer alone': [
    'failed',
    { error_code: 'network' },
    'outdate',
    { because: 'withdrawn' },
    null,
  ],
  'a withdrawal marks a refused login': [
    'failed',
    { error_code: 'auth_failed' },
    'outdate',
    { because: 'withdrawn' },
    { outdated: 'withdrawn' },
  ],
};

describe('rules', () => {
  test.for(Object.entries(RULES))('%s', ([_title, [status, columns, type, fields, expected]]) => {
    expect(after(rowIn(status, columns), type, fields)).toEqual(expected && expect.objectContaining(expected));
  });
});

test('no series of events leads to an inconsistent row', () => {
  const events = fc.array(fc.constantFrom(...Object.keys(EVENTS)), { maxLength: 60, size: 'max' });
  const property = fc.property(fc.constantFrom('prepared', 'queued'), events, (first, types) => {
    let row = rowIn(first, { destination_kind: 'connection' });
    for (const type of types) {
      row = after(row, type) ?? row;
      const hasEnded = ['done', 'failed', 'cancelled'].includes(row.status);
      expect(row.ended_at !== null).toBe(hasEnded);
      if (!isReserved(row)) expect(row.claim_token !== null).toBe(['running', 'committing'].includes(row.status));
      else expect([row.hold, row.cancel_reason]).toEqual([null, null]);
      expect(row.error_code).toBe(row.error && JSON.parse(row.error).code);
      if (hasEnded) expect([null, 'restore']).toContain(row.hold);
      else if (row.hold) expect(row.mode).toBe('background');
      if (row.status === 'queued' && row.outdated) expect(row.due_at).toBeGreaterThan(NOW);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
