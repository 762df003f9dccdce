import { destinationContract, networkContract, sourceContract } from '../contract.ts';

for (const contract of [destinationContract, sourceContract, networkContract]) contract('ftp');
