import type { ComponentChildren, VNode } from 'preact';

export function Loading({ what }: { readonly what: string }): VNode {
  return (
    <p class="state loading" role="status">
      Loading {what}…
    </p>
  );
}

export function Empty({ children }: { readonly children: ComponentChildren }): VNode {
  return <p class="state">{children}</p>;
}

export function Failed({ error }: { readonly error: Error }): VNode {
  return (
    <p class="state failed" role="alert">
      {error.message}
    </p>
  );
}
