import { guarded } from '../../core/errors.js';
import { isComplete as endsStatement, parseEach } from '../../query/parse/parse.js';
import { commandOf, writes } from '../../query/statements/kinds.js';
import { createsTemporary } from '../../query/statements/targets.js';
import { checkText } from '../arguments.js';

export interface ScriptStatement {
  /** Without the semicolon. */
  readonly text: string;
  /** Where `text` starts in the script. */
  readonly position: number;
  /** As in `Result.command`. */
  readonly command: string;
  /** Whether it may need a writable database. */
  readonly writes: boolean;
  /** Whether it creates a temporary table or view, which a database that is open read-only allows too. */
  readonly createsTemporary: boolean;
}

/** Throws if any statement does not parse. */
export function splitStatements(script: string): ScriptStatement[] {
  checkText(script, 'the SQL');
  return guarded(() =>
    Array.from(parseEach(script), (statement) => ({
      text: statement.text,
      position: statement.position ?? 0,
      command: commandOf(statement),
      writes: writes(statement),
      createsTemporary: createsTemporary(statement),
    })),
  );
}

/** Whether the text leaves no statement unfinished. */
export function isComplete(sql: string): boolean {
  checkText(sql, 'the SQL');
  return endsStatement(sql);
}
