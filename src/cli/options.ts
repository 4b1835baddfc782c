import { type Command, InvalidArgumentError, Option } from 'commander';

const SIZE_PREFIXES = ['', 'k', 'm', 'g', 't'];
const MAX_PORT = 65_535;

/** The options of every command that does real work on a database. */
export interface ResourceOptions {
  readonly threads?: number;
  readonly memoryLimit?: number;
  /** These two are for commands that run SQL. */
  readonly spillDirectory?: string;
  readonly spillLimit?: number;
}

export function examples(...commands: readonly string[]): string {
  return `\nExamples:\n${commands.map((command) => `  ${command}`).join('\n')}`;
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function checkedBetween(value: number, min: number, max: number, advice: string): number {
  if (value >= min && value <= max) return value;
  throw new InvalidArgumentError(advice);
}

export function parsePort(text: string): number {
  return checkedBetween(parseCount(text), 0, MAX_PORT, `Give a port up to ${MAX_PORT}, or 0 for any free one.`);
}

export function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

/** Shells make a tab hard to type. */
export function parseCharacter(text: string): string {
  return text === '\\t' || text === 'tab' ? '\t' : text;
}

export function parseSize(text: string): number {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?b?$/i.exec(text);
  if (match === null) throw new InvalidArgumentError('Give a size such as 512MB or 4GiB.');
  const [, amount, prefix = '', binary] = match;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** SIZE_PREFIXES.indexOf(prefix.toLowerCase()));
}

export function threadsOption(): Option {
  return new Option('--threads <count>', 'threads to work on (default: one a core)').argParser(parseCount);
}

export function memoryLimitOption(): Option {
  return new Option('--memory-limit <size>', 'such as 4GB (default: a quarter of memory)').argParser(parseSize);
}

function spillDirectoryOption(): Option {
  return new Option('--spill-directory <path>', "for rows that do not fit in memory (default: the system's)");
}

function spillLimitOption(): Option {
  return new Option('--spill-limit <size>', 'for those rows; 0 for none (default: the free space)').argParser(
    parseSize,
  );
}

/** For the commands that run the user's queries, which may spill. */
export function addResourceOptions(command: Command): void {
  for (const option of [threadsOption, memoryLimitOption, spillDirectoryOption, spillLimitOption])
    command.addOption(option());
}
