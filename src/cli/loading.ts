// What the commands that load files share.
import { type Command, Option } from 'commander';
import {
  DATE_SYSTEMS,
  type Database,
  INPUT_FORMATS,
  type LoadOptions,
  type LoadResult,
  PERCENT_READINGS,
  TOTALS_ACTIONS,
} from '../api/index.js';
import { parseCharacter, parseCount } from './options.js';
import { withProgress } from './output/progress.js';
import { counted, formatDuration } from './output/quantities.js';
import { escapeControls, note } from './output/terminal.js';

export function loadWithProgress(
  db: Database,
  table: string,
  sources: Parameters<Database['load']>[1],
  options: LoadOptions,
): Promise<LoadResult> {
  return withProgress(table, 'bytes', (report) =>
    db.load(table, sources, {
      ...options,
      onProgress: ({ bytes, totalBytes }) => report({ done: bytes, total: totalBytes }),
    }),
  );
}

export function reportLoad(table: string, result: LoadResult, rejects: string | undefined, elapsedMs: number): void {
  if (result.created) {
    const names = result.columns.map(({ name }) => escapeControls(name));
    const width = Math.max(...names.map((name) => name.length));
    note(`Created table ${table}:`);
    for (const [i, { type }] of result.columns.entries()) note(`  ${names[i].padEnd(width)}  ${type}`);
  }
  for (const sentence of result.notes) note(sentence);
  if (result.rejected > 0) note(`Set ${counted(result.rejected, 'rows')} aside in ${rejects}.`);
  note(`Loaded ${counted(result.rows, 'rows')} into ${table} in ${formatDuration(elapsedMs)}.`);
}

export function addReadingOptions(command: Command): void {
  command
    .option('--rejects <file>', 'set bad rows aside there, with their reasons, instead of failing')
    .optionsGroup('How to read the files (by default, worked out from their names and content):')
    .addOption(new Option('--format <format>', 'the kind of file').choices(INPUT_FORMATS))
    .option('--encoding <name>', 'such as windows-1252 (default: utf-8)')
    .option('--header', 'the first row names the columns')
    .option('--no-header', 'the first row is data')
    .option('--skip <lines>', 'lines to pass over first', parseCount)
    .option('--delimiter <character>', "between fields; '\\t' for a tab", parseCharacter)
    .option('--quote <character>', "around fields; '' if they are never quoted")
    .option('--escape <character>', 'before a quote inside a quoted field')
    .option('--null <text>', 'stands for NULL; may be repeated', (text, earlier: string[] = []) => [...earlier, text])
    .addOption(new Option('--date-order <order>', 'how to read 03/04/2024').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .addOption(new Option('--percent <as>', 'read 25% as 0.25, as 25, or as text').choices(PERCENT_READINGS))
    .addOption(
      new Option('--serial-dates <system>', "read numbers in date columns as a spreadsheet's days").choices(
        DATE_SYSTEMS,
      ),
    )
    .addOption(new Option('--totals <action>', 'what to do with a last row labelled Total').choices(TOTALS_ACTIONS))
    .option('--trim', 'drop spaces around unquoted text')
    .option('--no-trim', 'keep them')
    .option('--keep-blank-rows', 'load a row of empty fields as NULLs');
}
