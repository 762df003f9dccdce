import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const steps = [];

/**
 * Registers a cleanup step for the end of the current test or benchmark. Steps run in reverse order of registration.
 */
export function onEnd(step) {
  steps.push(step);
}

export async function endScope() {
  for (const step of steps.splice(0).reverse()) await step();
}

export function tempFolder(parent = tmpdir()) {
  const path = mkdtempSync(join(parent, 'towline-test-'));
  onEnd(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}

/** Calls `probe` until its result is truthy, and returns that. The pause grows from `everyMs` to `upToMs` in a long wait. */
export async function until(what, probe, { seconds = 20, everyMs = 15, upToMs = everyMs } = {}) {
  const startedAt = Date.now();
  while (Date.now() < startedAt + seconds * 1000) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(Math.min(upToMs, everyMs + (Date.now() - startedAt) / 8));
  }
  throw new Error(`Waited ${seconds} s for ${what}.`);
}
