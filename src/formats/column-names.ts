/** What is left of a name when case, spaces and punctuation do not count: 'Order ID' and 'order_id' agree. */
function essence(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_.-]+/g, '');
}

/** Finds the column that an outside file means by a name. */
export class NameMatcher {
  private readonly exact = new Map<string, number>();
  /** -1 where two columns would match. */
  private readonly loose = new Map<string, number>();

  /** Unless `loosely`, only letter case and surrounding spaces may differ. */
  constructor(names: readonly string[], loosely: boolean) {
    for (const [index, name] of names.entries()) {
      this.exact.set(name.toLowerCase(), index);
      if (loosely) this.loose.set(essence(name), this.loose.has(essence(name)) ? -1 : index);
    }
  }

  /** -1 if there is none. */
  find(name: string): number {
    const found = this.exact.get(name.toLowerCase()) ?? this.exact.get(cleanName(name).toLowerCase());
    return found ?? this.loose.get(essence(name)) ?? -1;
  }
}

/** A name from an outside file as a column gets it: on one line, with nothing that a terminal would obey. */
export function cleanName(name: string): string {
  return name
    .replace(/[\p{Cc}\s]+/gu, ' ')
    .trim()
    .normalize('NFC');
}

export function nameOfKey(key: string): string {
  return cleanName(key) || 'unnamed';
}

/** Names for new columns: a missing one becomes 'column3', and a repeated one 'name_2'. */
export function distinctNames(names: readonly string[]): string[] {
  const cleaned = names.map((name, index) => cleanName(name) || `column${index + 1}`);
  const written = new Set(cleaned.map((name) => name.toLowerCase()));
  const uses = new Map<string, number>();
  return cleaned.map((name) => {
    const key = name.toLowerCase();
    let use = (uses.get(key) ?? 0) + 1;
    while (use > 1 && written.has(`${key}_${use}`)) use++;
    uses.set(key, use);
    return use === 1 ? name : `${name}_${use}`;
  });
}
