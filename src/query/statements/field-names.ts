import type { Field } from '../../core/values/types.js';

/** Gives each repeat of a name the first suffix that is free: id, id_1, id_2. */
export function uniquelyNamed(fields: readonly Field[]): readonly Field[] {
  if (fields.length < 2) return fields;
  const taken = new Set(fields.map(({ name }) => name));
  if (taken.size === fields.length) return fields;
  const lastSuffix = new Map<string, number>();
  return fields.map(({ name, type }) => {
    let suffix = lastSuffix.get(name);
    if (suffix === undefined) {
      lastSuffix.set(name, 0);
      return { name, type };
    }
    do suffix++;
    while (taken.has(`${name}_${suffix}`));
    lastSuffix.set(name, suffix);
    taken.add(`${name}_${suffix}`);
    return { name: `${name}_${suffix}`, type };
  });
}
