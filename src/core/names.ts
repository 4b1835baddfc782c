/** Names match without regard to case. */
export function sameName(a: string, b: string): boolean {
  return a === b || a.toLowerCase() === b.toLowerCase();
}

/** The schema of a session's temporary tables. */
export const TEMPORARY_SCHEMA = 'pg_temp';
