// The writing library has its own copy of the reading library's types, which may be of another version.
import type { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';

type Footer = Parameters<typeof writeMetadata>[1];

export type WrittenElement = Footer['schema'][number];
export type WrittenGroup = Footer['row_groups'][number];
export type WrittenColumn = NonNullable<WrittenGroup['columns'][number]['meta_data']>;
export type WrittenPageHeader = Parameters<typeof writePageHeader>[1];
