import { networkContract } from '../contract.ts';

networkContract('plainFtp');
