export interface SltRecord {
  readonly line: number;
  readonly sql: string;
  /** For `query`: its rows, with values joined by | and NULL spelled out. */
  readonly rows?: readonly string[];
  /** For `statement error`: text that the error's code or message must hold. */
  readonly error?: string;
}

/** Reads records of `statement ok`, `statement error [text]` and `query`, which blank lines separate. */
export function parseSlt(text: string): SltRecord[] {
  const records: SltRecord[] = [];
  const lines = text.split('\n');
  for (let start = 0; start < lines.length; start++) {
    const heading = lines[start];
    if (heading === '' || heading.startsWith('#')) continue;
    const end = lines.indexOf('', start);
    const body = lines.slice(start + 1, end < 0 ? undefined : end);
    const divider = body.indexOf('----');
    const record = { line: start + 1, sql: body.slice(0, divider < 0 ? undefined : divider).join('\n') };
    if (heading === 'query' && divider >= 0) records.push({ ...record, rows: body.slice(divider + 1) });
    else if (heading === 'statement ok') records.push(record);
    else if (heading.startsWith('statement error')) records.push({ ...record, error: heading.slice(16) });
    else throw new Error(`line ${start + 1} starts no record: ${heading}`);
    start += body.length;
  }
  return records;
}
