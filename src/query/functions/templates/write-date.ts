import { formatOffset } from '../../../core/values/time-zones.js';
import { type OffsetPiece, PARTS, type TemplatePiece } from './pieces.js';

/** `offset` is the zone's, in seconds. */
type DateWriter = (days: number, micros: number, offset: number) => string;

const OFFSET_WRITERS: Readonly<Record<OffsetPiece['shows'], (offset: number) => string>> = {
  all: (offset) => formatOffset(offset).slice(0, '+00:00'.length),
  hours: (offset) => formatOffset(offset).slice(0, '+00'.length),
  minutes: (offset) => formatOffset(offset).split(':')[1] ?? '00',
};

function writerOf(piece: TemplatePiece): DateWriter {
  if (piece.kind === 'text') return () => piece.text;
  if (piece.kind === 'offset') return (_days, _micros, offset) => OFFSET_WRITERS[piece.shows](offset);
  const { read } = PARTS[piece.part];
  if (piece.kind === 'name') return (days, micros) => piece.names[read(days, micros) - 1];
  return (days, micros) => `${read(days, micros)}`.padStart(piece.digits, piece.fill);
}

export function dateWriter(pieces: readonly TemplatePiece[]): DateWriter {
  const writers = pieces.map(writerOf);
  return (days, micros, offset) => {
    let text = '';
    for (const write of writers) text += write(days, micros, offset);
    return text;
  };
}
