import type { VNode } from 'preact';

/** What a visitor with no secret, or a wrong one, sees. */
export function Locked(): VNode {
  return (
    <section class="card notice" role="alert">
      <h2>This page needs its link</h2>
      <p>
        Open the whole link that <code>bitloom explore</code> printed in your terminal. It ends in a secret, which is
        new each time the command starts.
      </p>
    </section>
  );
}
