import { describe, expect, test } from 'vitest';
import { ConnectionSlot } from '../../server/src/model/connection-slot.ts';
import { endOf } from './account.ts';
import { hashOf, KiB, MiB, noise } from './bytes.ts';
import { speedUp } from './fast-clock.ts';
import { FULL_MATRIX, sample } from './matrix.ts';
import { onEnd } from './scope.ts';
import { sharedServer } from './shared-server.ts';
import { startSite } from './site.ts';
import { startInProcess } from './towline.ts';
import { startClient } from './without-server.ts';

export const SMALL = noise(30 * KiB, 'small');
export const BIG = noise(3 * MiB, 'big');
export const OTHER = noise(3 * MiB, 'other');

/** Starts the sites of a case on this clock, and returns what the user submits. */
async function setUp(given, clock, options) {
  const site = Object.assign(await startSite(given.site ?? serving(SMALL), options), { clock });
  if (given.elsewhere) site.elsewhere = await startSite(given.elsewhere, options);
  const request = typeof given.request === 'function' ? given.request(site) : given.request;
  const link = given.link?.(site) ?? site.url + (given.path ?? '/file.bin');
  return { site, request, link: options?.http2 ? link.replace(/^http:/, 'https:') : link };
}

async function checkDownload(given, useSharedServer, siteOptions) {
  const needsOwnServer = given.settings || given.prepare;
  const started = await (needsOwnServer ? startInProcess(given.settings) : useSharedServer());
  const { ann, server, staged = () => server.staged() } = started;
  given.prepare?.(server);
  if (given.fastClock) speedUp(server.clock);
  const { site, request, link } = await setUp(given, server.clock, siteOptions);
  const transfer = await ann.download(link, request);

  if (given.fails) {
    expect(endOf(transfer)).toBe(`failed ${given.fails}`);
    expect(transfer.error.message).toMatch(given.says ?? /\.$/);
    expect(ann.files()).toEqual([]);
  } else {
    expect(transfer.error).toBeNull();
    expect(ann.files()).toEqual([given.as ?? 'file.bin']);
    const wanted = hashOf(given.saves ?? SMALL);
    expect([hashOf(ann.read(transfer.path)), transfer.sha256]).toEqual([wanted, wanted]);
    expect(staged()).toEqual([]);
  }
  expect(server.events.splice(0).filter(({ level }) => level === 'error')).toEqual([]);
  await given.check?.(site, transfer);
}

async function checkSource(given, { http2 = false } = {}) {
  const { clock, sourceOf } = startClient();
  const { site, request, link } = await setUp(given, clock, { http2 });
  const slot = http2 ? new ConnectionSlot() : undefined;
  async function read(onChunk) {
    const reading = await sourceOf(link, { ...request, slot }).open(new AbortController().signal);
    onEnd(() => reading.close());
    for await (const chunks of reading.body) chunks.forEach(onChunk);
    return reading.file;
  }

  if (given.fails) {
    const message = expect.stringMatching(given.says ?? /\.$/);
    await expect(read(() => {})).rejects.toMatchObject({ kind: 'permanent', code: given.fails, message });
  } else {
    const chunks = [];
    const { name } = await read((chunk) => chunks.push(chunk));
    expect([name, hashOf(Buffer.concat(chunks))]).toEqual([given.as ?? 'file.bin', hashOf(given.saves ?? SMALL)]);
  }
  expect(site.visits[0].isHttp2).toBe(http2);
  await given.check?.(site);
}

/**
 * Makes a test of each case in a table, which downloads through a Towline server. A case says what the user asks for,
 * how the site answers, and what is right:
 *   path or link(site), request   what is pasted, and the request's other fields
 *   site(visit), elsewhere(visit) the site, which serves SMALL if left out; and a second one, at `site.elsewhere`
 *   saves, as                     the bytes (SMALL if left out) and the name that must be saved, or
 *   fails, says                   the error code, and a pattern for its message
 *   check(site, transfer)         anything more
 *   fastClock                     speeds up the clock of the server and the site, for a case that would wait
 *   settings, prepare(server)     the server's settings, and what to do before the download
 *   http1Only                     otherwise the case also runs against a site that speaks only HTTP/2
 * The cases share one server, except those with `settings` or `prepare`.
 */
export function siteCases(cases) {
  const useSharedServer = sharedServer();
  test.for(Object.entries(cases))('%s', ([, given]) => checkDownload(given, useSharedServer));
  const applicable = Object.entries(cases).filter(([, given]) => !given.http1Only);
  test.for(sample(applicable))('%s, over HTTP/2', ([, given]) =>
    checkDownload(given, useSharedServer, { http2: true, allowHTTP1: false }),
  );
}

/**
 * As `siteCases`, but each case reads the link's `Source` once, without a Towline server, and its `check` gets no
 * transfer. The full matrix also downloads each case through a server.
 *
 * A case with `endToEnd` runs only through a server. That suits a case about what the server adds, such as a retry, a
 * resumed download, a checksum or a field of the transfer.
 *
 * Over HTTP/2, each source is read with a slot, on the site's shared connection.
 */
export function sourceCases(cases) {
  const entries = Object.entries(cases);
  describe('source', () => {
    test.for(entries.filter(([, { endToEnd }]) => !endToEnd))('%s', ([, given]) => checkSource(given));
  });
  const applicable = entries.filter(([, given]) => !given.endToEnd && !given.http1Only);
  if (applicable.length > 0)
    describe('source over HTTP/2', () => {
      test.for(sample(applicable, 8))('%s', ([, given]) => checkSource(given, { http2: true }));
    });
  describe('download', () => {
    siteCases(Object.fromEntries(entries.filter(([, { endToEnd }]) => endToEnd || FULL_MATRIX)));
  });
}

/** As `sourceCases`, for a table of cases that only HTTP/1.1 can have. */
export function http1SourceCases(cases) {
  sourceCases(
    Object.fromEntries(Object.entries(cases).map(([title, given]) => [title, { ...given, http1Only: true }])),
  );
}

/** Returns a handler that serves this body with these headers. */
export function serving(body, headers = {}) {
  return (visit) => visit.file(body, { headers });
}

/** Returns a handler that uses these answers in sequence, and then repeats the last one. */
export function inSequence(...answers) {
  return (visit) => answers[Math.min(visit.number, answers.length) - 1](visit);
}

export function visitedTimes(count) {
  return (site) => expect(site.visits).toHaveLength(count);
}
