// npx pnpm soak [--database postgres|sqlite] [--seed N] [--transfers N] [--faults N]
import { inspect, parseArgs } from 'node:util';
import { trustSiteCertificate } from '../support/certificate.ts';
import { endScope } from '../support/scope.ts';
import { soak } from './soak.ts';

const defaults = { database: 'postgres', seed: '1', transfers: '2000', faults: '200' };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
);
const { database, ...numbers } = parseArgs({ options }).values;
const size = Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, Number(value)]));
if (!['postgres', 'sqlite'].includes(database)) throw new Error('--database expects postgres or sqlite.');
if (!Object.values(size).every(Number.isInteger))
  throw new Error('--seed, --transfers and --faults expect whole numbers.');

console.log(`Seed ${size.seed} on ${database}: ${size.transfers} transfers and ${size.faults} faults.`);
await trustSiteCertificate();
const began = Date.now();
const { findings, counts } = await soak({ database, ...size }).finally(endScope);
console.log(inspect({ seconds: Math.round((Date.now() - began) / 1000), ...counts }));
for (const [name, cases] of Object.entries(findings))
  console.log(
    [
      `${name}: ${cases.length}`,
      ...cases.slice(0, 10).map((one) => (typeof one === 'string' ? one : JSON.stringify(one))),
    ].join('\n  '),
  );
process.exit(Object.values(findings).flat().length === 0 ? 0 : 1);
