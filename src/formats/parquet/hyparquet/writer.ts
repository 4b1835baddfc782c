// The parts of hyparquet-writer that its entry point does not export, pinned like those in reader.ts.
// They have a file of their own so that reading Parquet does not load them.

import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';

export { writeMetadata, writePageHeader };

// hyparquet-writer has its own copy of hyparquet's types, which may be of another version.
type Footer = Parameters<typeof writeMetadata>[1];

export type WrittenElement = Footer['schema'][number];
export type WrittenGroup = Footer['row_groups'][number];
export type WrittenColumn = NonNullable<WrittenGroup['columns'][number]['meta_data']>;
export type WrittenPageHeader = Parameters<typeof writePageHeader>[1];
