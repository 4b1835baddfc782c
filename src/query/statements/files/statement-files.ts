import { BitloomError } from '../../../core/errors.js';
import type { FileCatalog } from '../../bind/context.js';
import type { FileSet } from '../../logical/files.js';
import type { Plan } from '../../logical/plan.js';
import { nodesOf } from '../../logical/traverse.js';
import { placed } from '../../parse/errors.js';
import type { FileCall } from '../../parse/queries/files.js';
import type { StatementScope } from '../scope.js';
import { errorWithSqlOptions, withSqlOptions } from './hints.js';
import type { FileSurvey } from './survey.js';

/** Thrown through the binder, to `runRebinding`. */
class UnknownFiles {
  constructor(
    readonly key: string,
    readonly call: FileCall,
    readonly paths: readonly string[],
  ) {}
}

/** The files that one statement reads. */
export class StatementFiles implements FileCatalog {
  private readonly scope: StatementScope;
  private readonly surveys = new Map<string, FileSurvey>();
  private mayGuess = false;

  constructor(scope: StatementScope) {
    this.scope = scope;
  }

  /** What was passed over or converted, in sentences for the user. */
  get notes(): string[] {
    const notes: string[] = [];
    for (const survey of this.surveys.values()) notes.push(...survey.notes.map(withSqlOptions));
    return notes;
  }

  /** Whether some types come from a file's first rows alone. */
  get guessed(): boolean {
    return [...this.surveys.values()].some(({ files }) => files.guessed);
  }

  find(call: FileCall, paths: readonly string[]): FileSet {
    if (!this.scope.call.fileAccess)
      throw new BitloomError('invalid', 'this session may not read files', { sqlState: '42501' });
    const key = JSON.stringify([
      call.reader,
      paths,
      call.options.map(({ name, keys, values }) => [name, keys, values]),
    ]);
    const survey = this.surveys.get(key);
    if (survey) return survey.files;
    throw new UnknownFiles(key, call, paths);
  }

  /** Reads what a failed attempt at the statement lacked. Throws `error` again unless the files were its cause. */
  async recoverFrom(error: unknown): Promise<void> {
    if (error instanceof UnknownFiles) await this.survey(error);
    else if (this.mayBeWrongGuess(error)) await this.stopGuessing();
    else throw error;
  }

  /**
   * For work that shows nothing until it ends, and so can start again. Types are taken from the first rows, and the
   * files are read through for them only if that fails. Call it before binding.
   */
  allowGuesses(): void {
    if (this.surveys.size === 0) this.mayGuess = true;
  }

  /** Only reading checks a guess, so none may stand for files that the planner saw no need to read. */
  requireGuessesChecked(plan: Plan): void {
    for (const { files } of this.surveys.values()) {
      if (files.guessed && !nodesOf(plan).some((node) => node.kind === 'files' && node.files === files))
        throw new BitloomError('data', `the types of ${files.label} are only a guess`);
    }
  }

  async stopGuessing(): Promise<void> {
    this.mayGuess = false;
    // They are of the guessed types.
    this.scope.pivotValues.clear();
    for (const survey of this.surveys.values())
      if (survey.files.guessed) await survey.readThrough().catch((error) => Promise.reject(errorWithSqlOptions(error)));
  }

  /** No thread may still be reading. */
  close(): void {
    for (const survey of this.surveys.values()) survey.close();
    this.surveys.clear();
  }

  private async survey({ key, call, paths }: UnknownFiles): Promise<void> {
    const { FileSurvey } = await import('./survey.js');
    try {
      this.surveys.set(key, await FileSurvey.open(call, paths, this.scope, this.mayGuess));
    } catch (error) {
      throw placed(errorWithSqlOptions(error), call);
    }
  }

  /** A wrong type can fail a statement in many ways. Only in JSON can a later row bring a missing column. */
  private mayBeWrongGuess(error: unknown): boolean {
    if (!(error instanceof BitloomError) || !this.guessed) return false;
    if (error.code !== 'not_found') return error.code === 'data' || error.code === 'invalid';
    return [...this.surveys.values()].some(({ files }) =>
      files.parts.some((part) => part.kind === 'text' && part.layout.kind === 'json'),
    );
  }
}
