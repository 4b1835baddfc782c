/** 'text' is PostgreSQL's COPY format. 'arrow' is the IPC file format, and 'arrows' the IPC stream format. */
export const OUTPUT_FORMATS = ['csv', 'tsv', 'text', 'json', 'jsonl', 'arrow', 'arrows', 'parquet'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface WriteOptions {
  readonly format: OutputFormat;
  /** By default 'csv' and 'tsv' have a header and 'text' has none. */
  readonly header?: boolean;
  readonly delimiter?: string;
  readonly quote?: string;
  /** What stands for NULL: by default nothing in 'csv' and 'tsv', and \N in 'text'. */
  readonly null?: string;
}
