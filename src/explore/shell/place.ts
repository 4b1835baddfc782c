// Where the user is. It lives in the URL's fragment, so reload and Back work and no filter reaches a log.
import { useEffect, useState } from 'preact/hooks';

/** By name, such as `view`, `table` and `filter`. Each view reads and checks its own. */
export type Place = Readonly<Record<string, string | undefined>>;

function currentPlace(): Place {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** Changes the named fields and keeps the rest. With `replace`, Back skips the place that is left. */
export function go(changes: Place, { replace = false } = {}): void {
  const fields = Object.entries({ ...currentPlace(), ...changes }).filter(([, value]) => value !== undefined);
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${new URLSearchParams(fields as string[][])}`);
  dispatchEvent(new PopStateEvent('popstate'));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const follow = (): void => setPlace(currentPlace());
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, []);
  return place;
}
