// npx pnpm soak [--seed N] [--transfers N] [--faults N]
import { inspect, parseArgs } from 'node:util';
import { endScope } from '../support/scope.ts';
import { soak } from './soak.ts';

const defaults = { seed: '1', transfers: '2000', faults: '200' };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
);
const size = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]),
);
if (!Object.values(size).every(Number.isInteger)) throw new Error('Each option expects a whole number.');

console.log(`Seed ${size.seed}: ${size.transfers} transfers and ${size.faults} faults.`);
const began = Date.now();
const { findings, counts } = await soak(size).finally(endScope);
console.log(inspect({ seconds: Math.round((Date.now() - began) / 1000), ...counts }));
for (const [name, cases] of Object.entries(findings))
  console.log([`${name}: ${cases.length}`, ...cases.slice(0, 10)].join('\n  '));
process.exit(Object.values(findings).flat().length === 0 ? 0 : 1);
