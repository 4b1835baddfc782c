import type { Session } from '../../../api/index.js';
import type { Action } from './action.js';

const CONTROL = new Set(['BEGIN', 'COMMIT', 'ROLLBACK']);

/**
 * Makes the changes of one simple query, or of the messages up to a Sync, all or nothing. It begins at the first
 * change that is not the last statement. VACUUM cannot run in a transaction, so it commits what came before it.
 */
export class ImplicitTransaction {
  private readonly session: Session;
  private begun = false;

  constructor(session: Session) {
    this.session = session;
  }

  get open(): boolean {
    return this.begun;
  }

  async prepareFor({ command, writes }: Action, last: boolean): Promise<void> {
    // The client's own BEGIN takes the transaction over, and its COMMIT or ROLLBACK ends it.
    if (CONTROL.has(command)) this.begun = false;
    if (!writes) return;
    if (command === 'VACUUM') return this.end();
    if (last || this.session.transactionStatus !== 'idle') return;
    await this.session.query('BEGIN');
    this.begun = true;
  }

  /** Commits, or rolls back if a statement has failed. */
  async end(): Promise<void> {
    if (!this.begun) return;
    this.begun = false;
    await this.session.query('COMMIT');
  }
}
