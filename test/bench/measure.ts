import { execFileSync } from 'node:child_process';
import { createCipheriv } from 'node:crypto';
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../support/bytes.ts';

export const GiB = 1024 * MiB;

export function writeNoise(path, length) {
  const [file, cipher, zeros] = [
    openSync(path, 'w'),
    createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)),
    Buffer.alloc(Math.min(length, 8 * MiB)),
  ];
  for (let written = 0; written < length; written += zeros.length) writeSync(file, cipher.update(zeros));
  closeSync(file);
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export async function secondsOf(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/**
 * Runs the contenders alternately, and returns the median time of each in seconds. `cleanUp` runs before each run and
 * is not timed. A contender that measures its own time returns `{ seconds }`.
 */
export async function timeAlternately(contenders, cleanUp, rounds = 5) {
  const times = contenders.map(() => []);
  for (let round = 0; round < Number(process.env.BENCH_ROUNDS ?? rounds); round += 1) {
    for (const [index, contender] of contenders.entries()) {
      await cleanUp();
      execFileSync('sync');
      await sleep(300);
      const began = performance.now();
      times[index].push((await contender())?.seconds ?? (performance.now() - began) / 1000);
    }
  }
  if (process.env.BENCH_VERBOSE) console.log(times.map((each) => each.map((time) => time.toFixed(2)).join(' ')));
  return times.map((each) => percentile(each, 0.5));
}

/** Returns the peak resident memory of the server process, in MiB. */
export function peakMemory(server) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.process.child.pid}/status`, 'utf8'))[1]) / 1024;
}

/** Returns the CPU time that all threads of the server process have used so far. */
export function processorSeconds(server) {
  const [user, system] = readFileSync(`/proc/${server.process.child.pid}/stat`, 'utf8').split(' ').slice(13);
  return (Number(user) + Number(system)) / 100;
}

export function report(work, measured, isMet, target) {
  console.log(`| ${work} | ${measured} | ${target ? `${target} | ${isMet ? 'met' : 'NOT MET'}` : 'none |'} |`);
}

export function reportRatio(work, [ours, theirs], peer, maxRatio) {
  const ratio = ours / theirs;
  report(
    work,
    `${ours.toFixed(2)} s; ${peer} ${theirs.toFixed(2)} s; ratio ${ratio.toFixed(2)}`,
    ratio <= maxRatio,
    `at most ${maxRatio}`,
  );
}
