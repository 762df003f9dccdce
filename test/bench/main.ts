// npx pnpm bench [NAME...] runs the named measurements, or all, and prints a Markdown table.
import { availableParallelism } from 'node:os';
import { endScope } from '../support/scope.ts';
import { deliveries } from './deliveries.ts';
import { downloads } from './downloads.ts';
import { feeds } from './feeds.ts';
import { groups } from './groups.ts';
import { leases } from './leases.ts';
import { nodes } from './nodes.ts';
import { rows } from './rows.ts';
import { trees } from './trees.ts';

const measurements = { ...downloads, ...trees, ...groups, ...leases, ...deliveries, ...feeds, ...rows, ...nodes };
const requestedNames = process.argv.slice(2);
const unknown = requestedNames.find((name) => !(name in measurements));
if (unknown)
  throw new Error(`There is no measurement named ${unknown}. There are: ${Object.keys(measurements).join(', ')}.`);

console.log(`Node ${process.version}, ${process.arch}, ${availableParallelism()} cores\n`);
console.log('| Work | Measured | Target | |\n|---|---|---|---|');
for (const name of requestedNames.length > 0 ? requestedNames : Object.keys(measurements))
  await measurements[name]().finally(endScope);
