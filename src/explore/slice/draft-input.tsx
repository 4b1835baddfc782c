import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

interface Props {
  readonly label: string;
  readonly placeholder: string;
  readonly value: string;
  onCommit(text: string): void;
}

/** A field whose text counts only on Enter, or on leaving it. */
export function DraftInput({ label, placeholder, value, onCommit }: Props): VNode {
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  return (
    <input
      aria-label={label}
      placeholder={placeholder}
      value={draft}
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onChange={({ currentTarget }) => onCommit(currentTarget.value.trim())}
    />
  );
}
