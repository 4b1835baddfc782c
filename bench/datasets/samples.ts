// The tables of two well-known demonstrations of PostgreSQL's bitmap scans.
import { below, type Dataset, syntheticDataset, uniform } from '../harness/dataset.js';

export function wideRows(scale: number): Dataset {
  return syntheticDataset('wide-rows', {
    wide_rows: {
      rows: Math.round(1e6 * scale),
      columns: {
        a: ['INT', '(i + 1) % 2'],
        b: ['INT', '(i + 1) % 23'],
        c: ['INT', '(i + 1) % 3'],
        x: ['TEXT', 'repeat(md5(i::TEXT), 32)[:1000]'],
      },
    },
  });
}

export function movies(scale: number): Dataset {
  return syntheticDataset('movies', {
    movies: {
      rows: Math.round(1e6 * scale),
      columns: {
        id: ['INT', 'i'],
        title: ['TEXT', 'md5(i::TEXT)'],
        release_date: ['DATE', `DATE '1985-01-01' + ${below(40 * 365, 'release')}::INT`],
        rating: ['DOUBLE', `10 * ${uniform('rating')}`],
      },
    },
  });
}
