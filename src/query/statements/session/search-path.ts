import type { Option } from '../../parse/ast.js';
import { badOption } from '../options.js';

const ITEM = /\s*(?:"((?:[^"]|"")+)"\s*|([^\s",][^",]*))(?:,|$)/gy;

/** The schemas that a search_path names. They need not exist. */
export function searchPathNames(path: string): string[] {
  return [...path.matchAll(ITEM)].map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain.trimEnd());
}

export function acceptSearchPath(option: Option): string {
  const unread = option.value.replace(ITEM, '').trim();
  if (unread === '' || option.value === '""') return option.value;
  throw badOption(option, 'a list of schemas');
}
