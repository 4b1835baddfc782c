import type { IncomingMessage } from 'node:http';
import { BitloomError } from '../../api/index.js';
import { clientGone } from '../errors.js';

/** By events, since setting up a stream's iterator costs as much as a short query. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= maxBytes) return;
      request.off('data', take).pause();
      reject(new BitloomError('limit', `the body is over the limit of ${maxBytes} bytes`));
    };
    request.on('data', take);
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
    request.on('close', () => request.readableEnded || reject(clientGone()));
  });
}
