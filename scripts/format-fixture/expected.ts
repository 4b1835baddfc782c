/** A row as `textRows()` gives it. */
export type TextRow = (string | null)[];

export interface ExpectedRelation {
  /** Each as `name TYPE`, once every job has finished. */
  readonly columns: readonly string[];
  readonly rows: readonly TextRow[];
  /** Each as `kind column`. */
  readonly indexes: readonly string[];
  /** For each column with a Bloom filter, a value within its bounds that no row has. */
  readonly absent?: Readonly<Record<string, string>>;
  /** For each column with a term index, a condition that the index answers, and how many rows meet it. */
  readonly searches?: Readonly<Record<string, readonly [condition: string, count: number]>>;
}

/** What a kept database holds, by table or view. It is worked out apart from the engine, and stored beside the files. */
export type Expected = Readonly<Record<string, ExpectedRelation>>;
