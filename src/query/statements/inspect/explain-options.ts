import { type Field, JSON_TYPE, TEXT } from '../../../core/values/types.js';
import type { ExplainOptions } from '../../exec/explain.js';
import type { Explain } from '../../parse/ast.js';
import { booleanOption, choiceOption, unsupportedOption } from '../options.js';

const FORMATS = ['text', 'json'] as const;
type ExplainFormat = (typeof FORMATS)[number];

const DEFAULT_OPTIONS = { analyze: false, verbose: false, costs: true, timing: true, summary: true };

/** Other systems' options that ask for figures about parts that Bitloom does not have. */
const IDLE_OPTIONS = ['buffers', 'wal', 'settings', 'memory', 'dist', 'debug'];

export function explainOptions(explain: Explain): ExplainOptions & { readonly format: ExplainFormat } {
  let format: ExplainFormat = 'text';
  const options = { ...DEFAULT_OPTIONS };
  for (const option of explain.options) {
    if (Object.hasOwn(options, option.name)) options[option.name as keyof typeof options] = booleanOption(option);
    else if (option.name === 'format') format = choiceOption(option, FORMATS);
    else if (IDLE_OPTIONS.includes(option.name)) booleanOption(option);
    else throw unsupportedOption(option, 'EXPLAIN option', Object.keys(options));
  }
  return { ...options, format };
}

export function explainFields(explain: Explain): Field[] {
  return [{ name: 'QUERY PLAN', type: explainOptions(explain).format === 'json' ? JSON_TYPE : TEXT }];
}
