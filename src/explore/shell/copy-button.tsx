import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export interface CopyButtonProps {
  readonly children: string;
  /** For a screen reader, where the button's own words need their surroundings. */
  readonly label?: string;
  readonly text: () => string | Promise<string>;
  readonly onError?: (error: Error | undefined) => void;
}

const NOTICE_MILLISECONDS = 1500;

export function CopyButton({ children, label, text, onError }: CopyButtonProps): VNode {
  const [notice, setNotice] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setNotice(undefined), NOTICE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [notice]);

  const copy = async (): Promise<void> => {
    onError?.(undefined);
    try {
      // Safari lets only the click itself write, so the clipboard is given a promise of the text.
      const blob = Promise.resolve(text()).then((text) => new Blob([text], { type: 'text/plain' }));
      await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })])]);
      setNotice('Copied');
    } catch (error) {
      setNotice('Not copied');
      onError?.(error as Error);
    }
  };

  return (
    <button type="button" aria-label={notice ? undefined : label} aria-live="polite" onClick={copy}>
      {notice ?? children}
    </button>
  );
}
