// Every byte that the command prints passes through here: data to stdout, all else to stderr.

import { fstatSync } from 'node:fs';
import { BitloomError } from '../../api/index.js';

/** The reader of stdout has gone, as `head` does. That ends the command quietly. */
export class OutputClosed extends BitloomError {
  constructor() {
    super('io', 'the output was closed');
  }
}

/** Control characters, and those that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function escapeCharacter(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes text safe to show on one line of a terminal. */
export function escapeControls(text: string): string {
  return text.replace(UNPRINTABLE, escapeCharacter);
}

/** As `escapeControls`, but line breaks and tabs stay as they are. */
export function escapeLines(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    '\n\t'.includes(character) ? character : escapeCharacter(character),
  );
}

/** The width of the terminal that stdout is, if it is one. */
export function terminalWidth(): number | undefined {
  return process.stdout.isTTY ? process.stdout.columns || 80 : undefined;
}

/**
 * Whether stdout is a file. If not, the output may reach the terminal, even through a pipe, and would garble a progress
 * bar.
 */
export function writesToFile(): boolean {
  return fstatSync(process.stdout.fd).isFile();
}

function ignore(): void {}

/** A failed write also emits an event, which would end the process if nothing listened. */
function ignoringErrorEvents(stream: NodeJS.WriteStream): NodeJS.WriteStream {
  return stream.off('error', ignore).on('error', ignore);
}

/** Resolves once the data has been taken, so a slow reader slows the query instead of filling memory. */
export function print(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    ignoringErrorEvents(process.stdout).write(data, (error?: NodeJS.ErrnoException | null) => {
      if (error) reject(error.code === 'EPIPE' ? new OutputClosed() : error);
      else resolve();
    });
  });
}

/** For the parser of arguments, which writes help and errors without waiting. */
export const USAGE_OUTPUT = {
  writeOut: (text: string): void => void ignoringErrorEvents(process.stdout).write(text),
  writeErr: (text: string): void => void ignoringErrorEvents(process.stderr).write(text),
};

export function note(message: string): void {
  ignoringErrorEvents(process.stderr).write(`${escapeLines(message)}\n`);
}
