import { BitloomError } from '../../api/index.js';
import { escapeControls, note } from './terminal.js';

/** How much of a long line is shown on either side of a fault. */
const CONTEXT_CHARACTERS = 36;

/** An error at a known place in a script. */
export class ScriptError extends Error {
  static async at(script: string, position: number, cause: BitloomError): Promise<ScriptError> {
    return new ScriptError(`${cause.message}\n${await pointAt(script, position)}`, { cause });
  }
}

async function pointAt(script: string, position: number): Promise<string> {
  const { default: widthOf } = await import('string-width');
  const lines = script.slice(0, position).split('\n');
  const head = lines[lines.length - 1];
  const [tail] = script.slice(position, position + 2 * CONTEXT_CHARACTERS).split(/\r?\n/, 1);
  const shown = (text: string): string => escapeControls(text.replaceAll('\t', ' '));
  const before = `  line ${lines.length}: ${head.length > CONTEXT_CHARACTERS ? '…' : ''}${shown(head.slice(-CONTEXT_CHARACTERS))}`;
  const after = `${shown(tail.slice(0, CONTEXT_CHARACTERS))}${tail.length > CONTEXT_CHARACTERS ? '…' : ''}`;
  return `${before}${after}\n${' '.repeat(widthOf(before))}^`;
}

/** Faults of the user or the system get a message. Only a bug gets a stack trace. */
export function reportError(error: unknown): void {
  if (!(error instanceof Error)) {
    note(`error: ${error}`);
    return;
  }
  if (error instanceof BitloomError && error.code === 'internal' && error.cause) {
    reportError(error.cause);
    return;
  }
  const expected =
    error instanceof BitloomError || error instanceof ScriptError || 'syscall' in error || error.name === 'AbortError';
  note(`error: ${expected ? error.message : error.stack}`);
}
