import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { hashOf } from '../support/bytes.ts';
import { until } from '../support/scope.ts';
import { faultKindsFor, injectFaults } from './faults.ts';
import { startInstallation } from './installation.ts';
import { planFor } from './plan.ts';
import { collectFrom, contentOf, edit, openTab, startSites, submit, submitDataset } from './users.ts';

/** Counted from the last fault. A transfer that has not ended by then is stuck. */
const FINISH_WITHIN_SECONDS = 180;
const EDIT_AFTER_MS = 700;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

const countBy = (items) =>
  Object.fromEntries([...new Set(items)].sort().map((key) => [key, items.filter((item) => item === key).length]));

/**
 * Injects the faults. Each fault also triggers an edit and submits its share of the transfers. The share is spread over
 * the time until the next fault, so that every fault hits running transfers.
 */
async function runPlan(world, { transfers, faults }) {
  const [waiting, submitted] = [transfers.filter(({ mode }) => mode !== 'dataset'), []];
  const share = Math.ceil(waiting.length / (faults.length + 1));
  const submitShare = () =>
    submitted.push(
      ...waiting.splice(0, share).map((one, index) =>
        sleep((index * 1500) / share)
          .then(() => submit(world, one))
          .catch((error) => world.mishaps.push(`${one.name}: ${error}`)),
      ),
    );
  submitShare();
  await injectFaults(world, faults, {
    onDataset: (dataset) =>
      submitted.push(submitDataset(world, dataset).catch((error) => world.mishaps.push(`${dataset.name}: ${error}`))),
    onStrike() {
      submitShare();
      const editing = sleep(EDIT_AFTER_MS).then(() => edit(world, world.edits++));
      submitted.push(editing.catch((error) => world.mishaps.push(`an edit: ${error}`)));
    },
  });
  const giveUp = new AbortController();
  await Promise.race([Promise.all(submitted), sleep(FINISH_WITHIN_SECONDS * 1000, null, giveUp)]).finally(() =>
    giveUp.abort(),
  );
}

/**
 * Checks the results against the files on disk, instead of trusting Towline's records. Every returned list must be
 * empty.
 */
function audit(transfers, rows, saved) {
  const findings = { lost: [], doubled: [], damaged: [], stuck: [] };
  const rowsByName = groupBy(rows, (row) => row.requested_name ?? row.idempotency_key);
  const copiesByName = groupBy(saved, (file) => file.name.replace(/ \(\d+\)/, ''));
  for (const transfer of transfers) {
    const { name, mode } = transfer;
    const [row, ...otherRows] = rowsByName.get(name) ?? [];
    const copies = copiesByName.get(name) ?? [];
    const isCancelled = mode === 'cancelled' && row?.status === 'cancelled';
    const sha256 = hashOf(contentOf(transfer));
    const story = `${name} (${mode}): ${row?.status} ${row?.error ?? row?.cancel_reason ?? ''} [${row?.events}]`;
    if (row && row.ended_at === null) findings.stuck.push(story);
    else if (!isCancelled && (row?.status !== 'done' || copies.length === 0)) findings.lost.push(story);
    if (
      copies.length > (isCancelled ? 0 : 1) ||
      otherRows.length > 0 ||
      row?.events.filter((one) => one === 'done').length > 1
    )
      findings.doubled.push(story);
    if (copies.some((file) => file.sha256 !== sha256) || (row?.sha256 ?? sha256) !== sha256)
      findings.damaged.push(story);
  }
  return findings;
}

/** Runs the plan for the given seed. `findings` lists the problems, and `counts` summarizes what happened. */
export async function soak({ database, ...size }) {
  const plan = planFor(size, faultKindsFor(database));
  const world = {
    ...(await startInstallation(database)),
    siteLines: await startSites(plan.transfers),
    refusals: { count: 0 },
    edits: 0,
    mishaps: [],
  };
  const { ann, direct, partners, ordered } = world;
  const query = (text) => direct.withDatabase(async ({ read }) => (await sql.raw(text).execute(read)).rows);
  world.tab = openTab(ann);
  const collectors = Object.values(partners).map(collectFrom);
  await runPlan(world, plan);

  async function isOver() {
    // A node that was frozen may apply a pause long after the request was repeated on another node.
    for (const { id } of await query('select id from groups where paused = 1'))
      await ann.call('resumeGroup', { id }).catch(() => {});
    const open = 'select 1 from transfers where ended_at is null union select 1 from groups where ended_at is null';
    return (await query(open)).length === 0;
  }
  await until('the end', isOver, { seconds: FINISH_WITHIN_SECONDS, everyMs: 250 }).catch(() => {});
  await until('the sweep', () => direct.staged().length === 0, { seconds: 15, everyMs: 250 }).catch(() => {});
  const history = await query('select transfer_seq, type, reason from history order by seq');
  const eventsBySeq = groupBy(history, ({ transfer_seq }) => transfer_seq);
  const rows = (await query('select * from transfers')).map((row) => ({
    ...row,
    events: (eventsBySeq.get(row.seq) ?? []).map(({ type, reason }) => (reason ? `${type} ${reason}` : type)),
  }));
  const saved = [
    ...ann.files().map((name) => ({ name, sha256: hashOf(ann.read(name)) })),
    ...(await Promise.all(ordered.files().map(async (name) => ({ name, sha256: hashOf(await ordered.read(name)) })))),
    ...(await Promise.all(collectors.map((collected) => collected()))).flat(),
  ];
  const names = new Set(plan.transfers.map(({ name }) => name));
  const logs = world.processes.flatMap(({ stdout }) => stdout.split('\n'));
  return {
    findings: {
      ...audit(plan.transfers, rows, saved),
      miscounted:
        await query(`select * from groups where ended_at is null or error is not null or (total, done + skipped, bytes) !=
           (select count(*), count(*), sum(bytes) from transfers where group_id = groups.id)`),
      mistallied: await query(`select owner_id, status, sum(count) from (
           select owner_id, status, count from tallies union all select owner_id, status, -1 from transfers) as both_ways
         group by owner_id, status having sum(count) != 0`),
      misordered: await query(`select * from (
           select name, transfers.seq, lag(transfers.seq) over (partition by group_id order by history.seq) as seq_before
           from transfers join history on transfer_seq = transfers.seq where destination = 'ordered' and type = 'done'
         ) as delivered where seq < seq_before`),
      staged: direct.staged(),
      stray: [
        ...[...ann.files(), ...ordered.files()].filter((name) => !names.has(name)),
        ...Object.values(partners).flatMap((partner) => partner.files()),
      ],
      crashes: world.processes.filter(({ child }) => child.exitCode).map(({ stderr }) => stderr),
      mishaps: world.mishaps,
      errorsLogged: logs.filter((line) => line.startsWith('{"level":"error"')),
    },
    counts: {
      transfers: countBy(plan.transfers.map(({ mode }) => mode)),
      bytes: plan.transfers.reduce((sum, { size: bytes }) => sum + bytes, 0),
      faults: countBy(plan.faults.map(({ kind }) => kind)),
      events: countBy(rows.flatMap(({ events }) => events)),
      edits: world.edits,
      requests: countBy(
        world.siteLines.flatMap(({ site }) => site.visits.map(({ isHttp2 }) => (isHttp2 ? 'HTTP/2' : 'HTTP/1.1'))),
      ),
      // The files of a set are recorded as done at the same moment.
      doneInSets: [...groupBy(rows, (row) => `${row.group_id ?? row.id} ${row.ended_at}`).values()]
        .filter((set) => set.length > 1)
        .flat().length,
      sftpLogins: partners.sftp.sshd.log().split('Accepted publickey').length - 1,
      requestsRepeated: world.refusals.count,
    },
  };
}
