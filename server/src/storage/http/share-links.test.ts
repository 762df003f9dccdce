import { expect, test } from 'vitest';
import { linkVariants } from './share-links.ts';

const DRIVE = 'https://drive.usercontent.google.com/download?id=1a-B_c&export=download&confirm=t';

test.for([
  ['https://www.dropbox.com/scl/fi/abc/a.zip?rlkey=k&dl=0', 'https://www.dropbox.com/scl/fi/abc/a.zip?rlkey=k&dl=1'],
  ['https://dropbox.com/s/abc/a.zip', 'https://dropbox.com/s/abc/a.zip?dl=1'],
  ['https://drive.google.com/file/d/1a-B_c/view?usp=sharing', DRIVE],
  ['https://drive.google.com/open?id=1a-B_c&resourcekey=0-k', `${DRIVE}&resourcekey=0-k`],
  [
    'https://docs.google.com/spreadsheets/d/1a/edit?usp=sharing',
    'https://docs.google.com/spreadsheets/d/1a/export?format=xlsx',
  ],
  ['https://github.com/o/r/blob/main/blob/a%20b.csv?plain=1', 'https://github.com/o/r/raw/main/blob/a%20b.csv'],
  [
    'https://huggingface.co/datasets/o/r/blob/main/a.parquet',
    'https://huggingface.co/datasets/o/r/resolve/main/a.parquet',
  ],
  [
    'https://cloud.example.com/nc/index.php/s/Ab3dEf6hIj9kLm2/',
    'https://cloud.example.com/nc/index.php/s/Ab3dEf6hIj9kLm2/download',
  ],
])('%s is rewritten to a direct link, which is tried first', ([link, direct]) => {
  expect(linkVariants(new URL(link)).map(String)).toEqual([direct, link]);
});

test.for([
  'https://github.com/o/r/releases/download/v1/a.zip',
  'https://huggingface.co/gpt2/resolve/main/blob/a.bin',
  'https://docs.google.com/spreadsheets/d/1a/export?format=csv',
  'https://dropbox.com.example.com/s/abc/a.zip',
  'https://cloud.example.com/s/Ab3dEf6hIj9kLm2/download',
])('%s is not rewritten', (link) => {
  expect(linkVariants(new URL(link)).map(String)).toEqual([link]);
});
