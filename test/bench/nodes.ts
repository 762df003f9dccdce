import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { KiB, noise } from '../support/bytes.ts';
import { newDatabase, startPostgres } from '../support/postgres.ts';
import { startRedis } from '../support/redis.ts';
import { onEnd, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program } from '../support/towline.ts';
import { report, timeAlternately } from './measure.ts';

async function startInstallation(postgres, count) {
  const pattern = new Program({
    TOWLINE_DATABASE_URL: await newDatabase(postgres.url),
    TOWLINE_REDIS_URL: (await startRedis()).url,
    TOWLINE_MAX_PER_SITE: '1000',
  });
  const ann = await pattern.addUser('ann');
  const [first] = await Promise.all(Array.from({ length: count }, () => pattern.sibling().start()));
  return ann.at(first);
}

/** Returns the transfers per second for one node and for two nodes. Each node has 16 slots. */
async function measureRates(postgres, transfers, answer) {
  const site = await startSite(answer);
  let made = 0;
  const contenders = [await startInstallation(postgres, 1), await startInstallation(postgres, 2)].map(
    (ann) => async () => {
      const wanted = (await ann.count('done')) + transfers;
      await ann.call('queueBatch', {
        body: { transfers: Array.from({ length: transfers }, () => ({ url: `${site.url}/${made++}` })) },
      });
      await until('the last', async () => (await ann.count('done')) === wanted, { seconds: 120, everyMs: 50 });
    },
  );
  return (await timeAlternately(contenders, () => {}, 3)).map((seconds) => transfers / seconds);
}

/**
 * Starts sampling the write lock. Resolves to a function that returns the fraction of the time for which the lock was
 * held.
 */
async function watchLock(postgres) {
  const client = new pg.Client({ connectionString: postgres.url });
  await client.connect();
  let [held, samples, isOver] = [0, 0, false];
  const watching = (async () => {
    for (; !isOver; await sleep(20)) {
      held += (
        await client.query(
          "select from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and granted limit 1",
        )
      ).rowCount;
      samples += 1;
    }
  })();
  onEnd(async () => {
    isOver = true;
    await watching;
    await client.end();
  });
  return () => held / samples;
}

const formatRates = ([one, two]) =>
  `one node ${one.toFixed(0)} a second; two ${two.toFixed(0)}; ratio ${(two / one).toFixed(2)}`;

export const nodes = {
  async nodes() {
    const file = noise(256 * KiB);
    const measured = await measureRates(await startPostgres({ durable: true }), 320, (visit) =>
      visit.file(file, { rate: 256 * KiB }),
    );
    report('320 transfers of a second each', formatRates(measured), measured[1] >= 1.8 * measured[0], 'at least 1.8');
  },

  async ceiling() {
    const [postgres, file] = [await startPostgres({ durable: true }), noise(KiB)];
    const shareHeld = await watchLock(postgres);
    const measured = await measureRates(postgres, 2000, (visit) => visit.file(file));
    report(
      '2,000 transfers that wait for nothing',
      `${formatRates(measured)}; write lock held ${(shareHeld() * 100).toFixed(0)}% of the time`,
      measured[0] >= 1500 && measured[1] >= measured[0],
      '1,500, and two no slower',
    );
  },
};
