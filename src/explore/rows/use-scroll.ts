import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ScrollScale } from './scroll-scale.js';

export interface Scroll {
  readonly box: RefObject<HTMLDivElement | null>;
  /** Of the box's inside. */
  readonly height: number;
  /** To give what the box holds. */
  readonly contentHeight: number;
  readonly offset: number;
  moveTo(offset: number): void;
  onScroll(): void;
  onScrollEnd(): void;
}

/** Scrolls a box through `length` pixels, however many that is. */
export function useScroll(length: number): Scroll {
  const box = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(0);
  const [offset, setOffset] = useState(0);
  // Events can come faster than renders.
  const last = useRef({ offset: 0, position: 0 });
  const scale = new ScrollScale(length - height);

  const settle = (offset: number, position: number): void => {
    last.current = { offset, position };
    setOffset(offset);
  };
  const moveTo = (offset: number): void => {
    if (!box.current) return;
    box.current.scrollTop = scale.positionOf(scale.clamp(offset));
    settle(scale.clamp(offset), box.current.scrollTop);
  };

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setHeight(element.clientHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (last.current.offset > 0) moveTo(last.current.offset);
  }, [scale.lastOffset]);

  return {
    box,
    height,
    contentHeight: scale.lastPosition + height,
    offset: scale.clamp(offset),
    moveTo,
    onScroll(): void {
      const { offset, position } = last.current;
      const to = box.current?.scrollTop ?? position;
      if (to !== position) settle(scale.offsetAfter(offset, position, to), to);
    },
    // Steps carry the thumb further than their share of the rows.
    onScrollEnd: () => moveTo(last.current.offset),
  };
}
