// The syntax tree. It records what was written; the binder decides what it means.

export type * from './ast-query.js';
export type * from './ast-reshaping.js';
export type * from './ast-statement.js';
