import { BitloomError } from '../../../api/index.js';
import { protocolViolation } from '../../errors.js';
import type { Channel } from '../wire/channel.js';
import { type Format, parseRequest } from '../wire/requests.js';

const NEWLINE = 0x0a;

/** The bytes of `COPY ... FROM STDIN`. Once `signal` aborts, it takes no more messages. */
export async function* receiveCopy(
  channel: Channel,
  columnCount: number,
  signal: AbortSignal | undefined,
  format: Format,
): AsyncGenerator<Uint8Array> {
  signal?.throwIfAborted();
  channel.replies.copyResponse('in', columnCount, format);
  for (;;) {
    signal?.throwIfAborted();
    const request = parseRequest(channel.poll() ?? (await channel.receive(false, signal)));
    if (request.kind === 'copyData') yield request.bytes;
    else if (request.kind === 'copyDone') return;
    else if (request.kind === 'copyFail')
      throw new BitloomError('cancelled', `the client gave up COPY: ${request.reason}`);
    // Drivers send these behind every Execute, not knowing that it starts a COPY.
    else if (request.kind !== 'flush' && request.kind !== 'sync') throw protocolViolation('COPY was left unfinished');
  }
}

/** Sends the bytes of `COPY ... TO STDOUT` a line to a message, as clients that read rows expect. */
export async function sendCopy(
  channel: Channel,
  chunks: AsyncIterable<Uint8Array>,
  columnCount: number,
  signal: AbortSignal,
): Promise<void> {
  const { replies } = channel;
  replies.copyResponse('out', columnCount, 'text');
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      replies.copyData(chunk.subarray(start, end));
      start = end;
      if (channel.full) await channel.send(signal);
    }
  }
  replies.bare('copyDone');
}
