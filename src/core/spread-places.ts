const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/**
 * A repeatable sample: up to `wanted` ascending places below `count`, one from each equal stretch. The offsets within
 * the stretches follow no period, so the sample cannot fall in step with a pattern in the data.
 */
export function spreadPlaces(count: number, wanted: number): number[] {
  const places: number[] = [];
  const stretches = Math.min(count, wanted);
  for (let i = 0; i < stretches; i++) {
    const start = Math.floor((i * count) / stretches);
    const end = Math.floor(((i + 1) * count) / stretches);
    places.push(start + Math.floor((((i + 1) * GOLDEN_RATIO) % 1) * (end - start)));
  }
  return places;
}
