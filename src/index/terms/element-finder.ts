import { ELEMENT_END } from '../../core/values/array-values.js';
import { TermFinder } from './term-finder.js';

const END_BYTE = ELEMENT_END.charCodeAt(0);

/** An array's terms are its elements as `encodeElement` gives them, NULL included. An empty array has none. */
export class ElementFinder extends TermFinder {
  find(bytes: Uint8Array, view: DataView, start: number, end: number): void {
    for (let first = start, at = start; at < end; ) {
      if (bytes[at++] !== END_BYTE) continue;
      this.add(this.terms.intern(bytes, view, first, at));
      first = at;
    }
  }
}
