import { expect, test } from 'vitest';
import { endOf } from './account.ts';
import { hashOf, KiB, MiB, noise } from './bytes.ts';
import { startSite } from './site.ts';
import { startInProcess } from './towline.ts';

export const SMALL = noise(30 * KiB, 'small');
export const BIG = noise(3 * MiB, 'big');
export const OTHER = noise(3 * MiB, 'other');

/**
 * Makes a test of each case in a table. A case says what the user asks for, how the site answers, and what is right:
 *   path or link(site), request   what is pasted, and the request's other fields
 *   site(visit), elsewhere(visit) the site, which serves SMALL if left out; and a second one, at `site.elsewhere`
 *   saves, as                     the bytes (SMALL if left out) and the name that must be saved, or
 *   fails, says                   the error code, and a pattern for its message
 *   prepare(server)               what to do before the download
 *   check(site, transfer)         anything more
 */
export function siteCases(cases) {
  test.for(Object.entries(cases))('%s', async ([, given]) => {
    const { ann, server } = await startInProcess(given.settings);
    given.prepare?.(server);
    const site = await startSite(given.site ?? ((visit) => visit.file(SMALL)));
    if (given.elsewhere) site.elsewhere = await startSite(given.elsewhere);
    const request = typeof given.request === 'function' ? given.request(site) : given.request;
    const transfer = await ann.download(given.link?.(site) ?? site.url + (given.path ?? '/file.bin'), request);

    if (given.fails) {
      expect(endOf(transfer)).toBe(`failed ${given.fails}`);
      expect(transfer.error.message).toMatch(given.says ?? /\.$/);
      expect(ann.files()).toEqual([]);
    } else {
      expect(transfer.error).toBeNull();
      expect(ann.files()).toEqual([given.as ?? 'file.bin']);
      const wanted = hashOf(given.saves ?? SMALL);
      expect([hashOf(ann.read(transfer.path)), transfer.sha256]).toEqual([wanted, wanted]);
      expect(server.staged()).toEqual([]);
    }
    expect(server.events.filter(({ level }) => level === 'error')).toEqual([]);
    await given.check?.(site, transfer);
  });
}

/** A site that serves this body with these headers. */
export function serving(body, headers = {}) {
  return (visit) => visit.file(body, { headers });
}

/** A site that gives these answers in turn, and the last from then on. */
export function inTurn(...answers) {
  return (visit) => answers[Math.min(visit.number, answers.length) - 1](visit);
}

export function visitedTimes(count) {
  return (site) => expect(site.visits).toHaveLength(count);
}
