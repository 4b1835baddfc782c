// What a word is, for MATCH and for word indexes alike. Indexes hold these words, so the rule is part of the format.

/** A longer run of letters and digits is cut into words of this many characters. */
export const MAX_WORD_LENGTH = 256;

/** Letters that Unicode does not take apart into a base and an accent, and the form of sigma that ends a word. */
const PLAIN_LETTERS: Readonly<Record<string, string>> = {
  æ: 'ae',
  đ: 'd',
  ħ: 'h',
  ł: 'l',
  ø: 'o',
  œ: 'oe',
  ß: 'ss',
  ς: 'σ',
};

/** Made at first use, since Unicode's classes are slow to parse. */
let patterns: ReturnType<typeof makePatterns> | undefined;

function makePatterns(): Record<'separator' | 'accent' | 'special' | 'word', RegExp> {
  const scripts = (names: string): string => names.replace(/(\w+) ?/g, '\\p{sc=$1}');
  const unspaced = `[${scripts('Han Hiragana Katakana Thai Lao Khmer Myanmar')}ー〆]`;
  return {
    separator: /[^\p{L}\p{N}\p{M}]/gu,
    // The marks that several scripts share, and Hebrew's and Arabic's optional vowels. Others, such as the vowels of
    // Devanagari and the voicing of kana, tell words apart.
    accent: new RegExp(`(?![\\u3099\\u309a])(?=\\p{M})[${scripts('Inherited Hebrew Arabic')}]`, 'gu'),
    special: new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g'),
    word: new RegExp(
      `(?=[\\p{L}\\p{N}])(?:(?!\\p{N})${unspaced}\\p{M}{0,8}|(?:(?!(?=\\p{L})${unspaced})[\\p{L}\\p{N}\\p{M}]){1,${MAX_WORD_LENGTH}})`,
      'gu',
    ),
  };
}

const ASCII_WORD = new RegExp(`[a-z0-9]{1,${MAX_WORD_LENGTH}}`, 'g');
const NOT_ASCII = /[\u0080-\uffff]/;

/**
 * The words of a text in order, repeats included: runs of letters and digits, with case and accents folded. In scripts
 * written without spaces each letter is a word, so a phrase finds any run of them.
 * Cutting a text at an ASCII character that is no letter or digit changes none of its words.
 */
export function wordsOf(text: string): string[] {
  if (!NOT_ASCII.test(text)) return text.toLowerCase().match(ASCII_WORD) ?? [];
  patterns ??= makePatterns();
  const { separator, accent, special, word } = patterns;
  // Separators go first, or a sign such as ™ would turn into letters.
  const bare = text.replace(separator, ' ').normalize('NFKD').replace(accent, '');
  const folded = bare.toUpperCase().toLowerCase();
  return folded.replace(special, (letter) => PLAIN_LETTERS[letter]).match(word) ?? [];
}
