import { compressSync, uncompressSync } from 'snappy';
import { expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { decompressSnappy } from '../../src/formats/parquet/snappy.js';

function orRefused(decompress: () => Uint8Array) {
  try {
    return Buffer.from(decompress()).toString('base64');
  } catch {
    return 'refused';
  }
}

test("Snappy streams, sound or damaged, give what the addon's decoder gives", () => {
  const random = new RandomSequence(7, 'snappy');
  for (let round = 0; round < 400; round++) {
    const plain = new Uint8Array(random.between(1, round % 50 === 0 ? 150_000 : 3000));
    for (let at = 0; at < plain.length; ) {
      const back = random.between(1, [4, 20, 5000][round % 3]);
      const isRepeat = back <= at && random.between(0, 2) > 0;
      for (const end = Math.min(plain.length, at + random.between(1, 300)); at < end; at++)
        plain[at] = isRepeat ? plain[at - back] : random.between(0, 255);
    }
    const stream = compressSync(plain);
    // The length at the start is left alone, since a page's header is what states it.
    if (round % 2 === 1 && stream.length > 3) stream[random.between(3, stream.length - 1)] = random.between(0, 255);
    const output = new Uint8Array(plain.length);
    const ours = orRefused(() => {
      decompressSnappy(stream, output);
      return output;
    });
    expect(ours, `round ${round}`).toBe(orRefused(() => uncompressSync(stream) as Buffer));
  }
});
