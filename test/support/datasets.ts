// A folder of small files whose index gives their sizes, so that Towline fetches them in sets from the first claim on.
import { SET_DEADLINE_MS } from '../../server/src/worker/sets/download-set.ts';
import { noise } from './bytes.ts';
import { startSite } from './site.ts';

export const nameOfFile = (number) => `file-${String(number).padStart(3, '0')}.bin`;

/** Returns the body of an index page in nginx's format. */
export function indexWithSizes(entries) {
  const lines = entries.map(([name, size]) => `<a href="${name}">${name}</a>      29-Feb-2024 12:00      ${size}`);
  return `<html><head><title>Index of /</title></head><body><pre>${lines.join('\n')}\n</pre></body></html>`;
}

/**
 * `instead` may answer the request for a file itself, and must then return a truthy value. `site.requested` lists the
 * numbers of the requested files. `options` are passed to `startSite`.
 */
export async function startDataset(count, instead = () => false, ...options) {
  const bodies = Array.from({ length: count }, (_, number) => noise(2000 + number, `dataset ${number}`));
  const names = bodies.map((_body, number) => nameOfFile(number));
  const requested = [];
  const site = await startSite(
    (visit) => {
      const number = names.indexOf(visit.path.slice(1));
      if (number < 0) {
        const page = indexWithSizes(names.map((name, index) => [name, bodies[index].length]));
        return visit.reply(200, { 'content-type': 'text/html' }, page);
      }
      requested.push(number);
      if (instead(visit, number, () => visit.file(bodies[number]))) return;
      return visit.headers['if-none-match'] ? visit.reply(304) : visit.file(bodies[number]);
    },
    ...options,
  );
  return Object.assign(site, { bodies, names, requested });
}

/** Keeps the sets of an `InProcess` server from reaching their deadline. Returns a function that lets them reach it. */
export function holdSetDeadlines({ clock }) {
  const held = new Set();
  clock.intercept = (ms, callback) => {
    if (ms !== SET_DEADLINE_MS) return null;
    held.add(callback);
    return () => held.delete(callback);
  };
  return () => {
    for (const callback of [...held]) callback();
  };
}
