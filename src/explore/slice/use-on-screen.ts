import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** The `data-column` of each child that is scrolled into view. Undefined until the present `children` have been placed. */
export function useOnScreen(
  container: RefObject<HTMLElement | null>,
  children: unknown,
): ReadonlySet<string> | undefined {
  const [seen, setSeen] = useState<{ children: unknown; names: ReadonlySet<string> }>();
  useLayoutEffect(() => {
    const names = new Set<string>();
    const observer = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting } of changes)
        names[isIntersecting ? 'add' : 'delete']((target as HTMLElement).dataset.column as string);
      setSeen({ children, names: new Set(names) });
    });
    const cards = container.current?.querySelectorAll('[data-column]') ?? [];
    for (const card of cards) observer.observe(card);
    if (cards.length === 0) setSeen({ children, names });
    return () => observer.disconnect();
  }, [children]);
  return seen?.children === children ? seen?.names : undefined;
}
