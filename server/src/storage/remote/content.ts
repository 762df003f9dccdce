import { buffersOf, type Content } from '../../model/remote.ts';

export const NO_CONTENT: Content = {
  size: 0,
  read: async () => Buffer.alloc(0),
  hash: async () => '',
  reportSent: () => {},
};

/** Yields the bytes of `content` from `start` to `end`, and reports each buffer as sent once it has been consumed. */
export async function* streamWithProgress(
  content: Content,
  start: number,
  end: number,
  length: number,
): AsyncGenerator<Buffer> {
  for await (const buffer of buffersOf(content, start, end, length)) {
    yield buffer;
    content.reportSent(buffer.length);
  }
}
