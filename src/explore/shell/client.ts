// The page's only way to the data: the public HTTP interface.

const TOKEN = 'token';

/**
 * Moves the secret from the link's fragment, which browsers never send, to storage that only this tab and origin read.
 * Returns whether there was one.
 */
export function adoptToken(): boolean {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get(TOKEN);
  if (token === null) return false;
  sessionStorage.setItem(TOKEN, token);
  fields.delete(TOKEN);
  history.replaceState(null, '', `#${fields}`);
  return true;
}

export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly sqlState?: string;
  readonly position?: number;
}

export class RequestError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

export function lacksToken(error: Error | undefined): boolean {
  return error instanceof RequestError && error.failure.sqlState === '28P01';
}

/** A POST if there is a `body`. Aborting it cancels the server's work too. */
export async function request<Answer>(path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${sessionStorage.getItem(TOKEN) ?? ''}` },
    body: body && JSON.stringify(body),
    signal,
  }).catch((error: unknown) => {
    if (signal?.aborted) throw error;
    throw new RequestError({ code: 'io', message: 'Bitloom does not answer. Is `bitloom explore` still running?' });
  });
  const answer = await response.json();
  if (!response.ok) throw new RequestError(answer.error);
  return answer;
}

/** Submits a form, since the browser then streams the answer to disk, where `fetch` would hold it in the page. */
export function download(path: string, body: object): void {
  const form = Object.assign(document.createElement('form'), { method: 'post', action: path, hidden: true });
  const fields = { access_token: sessionStorage.getItem(TOKEN) ?? '', request: JSON.stringify(body) };
  for (const [name, value] of Object.entries(fields))
    form.append(Object.assign(document.createElement('input'), { type: 'hidden', name, value }));
  document.body.append(form);
  form.submit();
  form.remove();
}
