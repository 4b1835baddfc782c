import { below, type Dataset, type SyntheticTable, syntheticDataset, uniform } from '../harness/dataset.js';

/** 200 columns of six types. */
export function wideTable(scale: number): Dataset {
  const kinds: ((stream: string) => SyntheticTable['columns'][string])[] = [
    (stream) => ['INT', below(1000, stream)],
    (stream) => ['DECIMAL(9,2)', `${below(1e6, stream)} / 100`],
    (stream) => ['TEXT', `'level ' || ${below(50, stream)}`],
    (stream) => ['DATE', `DATE '2020-01-01' + ${below(1500, stream)}::INT`],
    (stream) => ['BIGINT', `nullif(${below(10, stream)}, 0) * 1000003`],
    (stream) => ['BOOLEAN', `${uniform(stream)} < 0.3`],
  ];
  const columns = Array.from({ length: 200 }, (_, i) => [`c${i}`, kinds[i % kinds.length](`c${i}`)]);
  return syntheticDataset('wide', { t: { rows: Math.ceil(200_000 * scale), columns: Object.fromEntries(columns) } });
}

/** Documents of about 2 kB, with quotes, line breaks and accents in them. */
export function longText(scale: number): Dataset {
  const line = `'Café "' || md5(i::TEXT || n::TEXT) || '", and so on to the end of the line.'`;
  const body = `array_to_string(list_transform(range(10 + ${below(35, 'lines')}), lambda n: ${line}), chr(10))`;
  const columns = { id: ['INT', 'i'], body: ['TEXT', body] } as const;
  return syntheticDataset('documents', { t: { rows: Math.ceil(150_000 * scale), columns } });
}

/** The types that cost most to read and write as text: 64-bit ids, doubles with all their digits, and timestamps. */
export function readings(scale: number): Dataset {
  const columns = {
    id: ['BIGINT', 'hash(i) >> 1'],
    taken: ['TIMESTAMP', `TIMESTAMP '2024-01-01' + to_microseconds(i * 1000003)`],
    x: ['DOUBLE', uniform('x')],
    y: ['DOUBLE', `${uniform('y')} * 360 - 180`],
    sensor: ['TEXT', `'sensor-' || ${below(5000, 'sensor')}`],
  } as const;
  return syntheticDataset('readings', { t: { rows: Math.ceil(3e6 * scale), columns } });
}

/** Films with a list of tags and a nested object, which Bitloom loads as TEXT[] and JSON. */
export function nestedFilms(scale: number): Dataset {
  const audio = `{lang: ['en', 'fr', 'de', 'ja'][1 + ${below(4, 'lang')}], channels: 2 + ${below(6, 'channels')}}`;
  const columns = {
    id: ['INT', 'i'],
    title: ['TEXT', `'The ' || md5(i::TEXT)[:8] || ' of ' || md5(i::TEXT)[9:14 + ${below(9, 'title')}]`],
    tags: ['TEXT[]', `list_transform(range(${below(6, 'tags')}), lambda n: 'tag-' || hash(i * 6 + n) % 200)`],
    props: [
      'JSON',
      `to_json({audio: ${audio}, minutes: 70 + ${below(110, 'minutes')}, studio: 'studio ' || ${below(900, 'studio')}})`,
    ],
    price: ['INT', below(30, 'price')],
  } as const;
  return syntheticDataset('nested-films', { t: { rows: Math.ceil(1e6 * scale), columns } });
}
