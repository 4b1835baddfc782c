// The parts of hyparquet that its entry point does not export. Any release may change them, so package.json pins
// its version, and no file outside this folder imports them.

export { parquetHeader } from 'hyparquet/src/column.js';
export { parseFloat16 } from 'hyparquet/src/convert.js';
export { decompressPage } from 'hyparquet/src/datapage.js';
export { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js';
export type { CompressionCodec, Compressors, PageHeader } from 'hyparquet/src/types.js';
