import { crc32 } from '../../core/system/addons.js';

/** A kind of sealed file. */
export interface FileFormat {
  /** Four ASCII characters. */
  readonly magic: string;
  readonly version: number;
}

/** One OS page: the least that a read costs, so a small read verifies little that it does not need. */
export const BLOCK_BYTES = 4096;
export const CHECKSUM_BYTES = 4;
export const PAYLOAD_BYTES = BLOCK_BYTES - CHECKSUM_BYTES;

/** The trailer follows the last block. It is the same in every version, so that "too new" is never "damaged". */
export const TRAILER = { footerLength: 0, version: 4, magic: 8, checksum: 12, bytes: 16 } as const;

/** Seeded with the block's number, so that a sound block in the wrong place fails too. */
export function blockChecksum(payload: Uint8Array, block: number): number {
  return crc32(payload, block + 1);
}

export function trailerChecksum(trailer: Uint8Array): number {
  return crc32(trailer.subarray(0, TRAILER.checksum));
}
