import type { Field } from '../../core/values/types.js';
import type { WriteOptions } from '../write-options.js';

/** How a text format lays out rows and protects text. Plain data. */
export interface TextStyle {
  /** What goes before each value of a row, and after the last. */
  readonly prefixes: readonly string[];
  readonly rowEnd: string;
  readonly null: string;
  /** False, then true. */
  readonly booleans: readonly [string, string];
  /** '' if values are never quoted. */
  readonly quote: string;
  /** JSON quotes all text, dates and times. CSV quotes only what would be misread. */
  readonly quoteAlways: boolean;
  /** By character, what is written in its place. Text that has any is quoted. */
  readonly escapes: Readonly<Record<string, string>>;
  /** Whether text that a spreadsheet would run gets an apostrophe before it. */
  readonly guardsFormulas: boolean;
}

const WORDS = ['false', 'true'] as const;
const CONTROLS = Array.from({ length: 0x20 }, (_, code) => String.fromCharCode(code));

/** In an array, each row starts with the comma after the one before. */
export const JSON_ROW_SEPARATOR = ',\n';

export function textStyle(fields: readonly Field[], options: WriteOptions): TextStyle {
  const { format } = options;
  if (format === 'json' || format === 'jsonl') {
    const opening = format === 'json' ? `${JSON_ROW_SEPARATOR}{` : '{';
    return {
      prefixes: fields.map(({ name }, i) => `${i === 0 ? opening : ','}${JSON.stringify(name)}:`),
      rowEnd: format === 'json' ? '}' : '}\n',
      null: 'null',
      booleans: WORDS,
      quote: '"',
      quoteAlways: true,
      guardsFormulas: false,
      escapes: Object.fromEntries([...CONTROLS, '"', '\\'].map((each) => [each, JSON.stringify(each).slice(1, -1)])),
    };
  }
  const delimiter = options.delimiter ?? (format === 'csv' ? ',' : '\t');
  const layout = { prefixes: fields.map((_, i) => (i === 0 ? '' : delimiter)), rowEnd: '\n', quoteAlways: false };
  if (format === 'text') {
    const named = { '\\': '\\\\', '\b': '\\b', '\f': '\\f', '\n': '\\n', '\r': '\\r', '\t': '\\t', '\v': '\\v' };
    return {
      ...layout,
      null: options.null ?? '\\N',
      booleans: ['f', 't'],
      quote: '',
      guardsFormulas: false,
      escapes: { [delimiter]: `\\${delimiter}`, ...named },
    };
  }
  const quote = options.quote ?? '"';
  const escapes = { [delimiter]: delimiter, '\n': '\n', '\r': '\r', [quote]: quote + quote };
  return {
    ...layout,
    null: options.null ?? '',
    booleans: WORDS,
    quote,
    escapes,
    guardsFormulas: !options.keepFormulas,
  };
}
