/** Below this, sorting costs less than choosing a pivot. */
const SORTED_RUN = 12;
/** A pivot is one of this many values, picked at random so that no input is slow. */
const SAMPLE = new Float64Array(3);

/**
 * Moves the values from `start` up to `end` so that each of `places` holds what it would if they were sorted.
 * The places ascend, and no value is NaN. Takes linear time for a few places.
 */
export function selectPlaces(values: Float64Array, start: number, end: number, places: readonly number[]): void {
  const select = (from: number, to: number, first: number, last: number): void => {
    if (first === last) return;
    if (to - from <= SORTED_RUN) {
      insertionSort(values, from, to);
      return;
    }
    const pivot = pivotNear(values, from, to, places[(first + last) >> 1]);
    const less = moveLessToFront(values, from, to, pivot);
    // If the pivot is the least value, its repeats are set aside, so that every step leaves fewer.
    const rest = less > from ? less : moveEqualToFront(values, from, to, pivot);
    let split = first;
    while (split < last && places[split] < rest) split++;
    if (less > from) select(from, less, first, split);
    select(rest, to, split, last);
  };
  select(start, end, 0, places.length);
}

/** A value that likely sorts a little way from `place` towards the middle, so that the place falls in the smaller part. */
function pivotNear(values: Float64Array, from: number, to: number, place: number): number {
  const { length: size } = SAMPLE;
  for (let i = 0; i < size; i++) SAMPLE[i] = values[from + Math.floor(Math.random() * (to - from))];
  insertionSort(SAMPLE, 0, size);
  const share = (place - from) / (to - from);
  return SAMPLE[Math.floor(size * (0.125 + 0.75 * share))];
}

/** Swaps every value, since a branch on the comparison would often be mispredicted. */
function moveLessToFront(values: Float64Array, from: number, to: number, pivot: number): number {
  let front = from;
  for (let at = from; at < to; at++) {
    const value = values[at];
    values[at] = values[front];
    values[front] = value;
    front += +(value < pivot);
  }
  return front;
}

function moveEqualToFront(values: Float64Array, from: number, to: number, pivot: number): number {
  let front = from;
  for (let at = from; at < to; at++) {
    if (values[at] !== pivot) continue;
    values[at] = values[front];
    values[front++] = pivot;
  }
  return front;
}

function insertionSort(values: Float64Array, from: number, to: number): void {
  for (let next = from + 1; next < to; next++) {
    const value = values[next];
    let at = next;
    for (; at > from && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
}
