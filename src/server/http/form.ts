// A browser streams an answer to disk only if it navigates to it, and then it can send no header. So a download may be
// asked for by a form, which has the token in its body, as RFC 6750 allows.
import type { IncomingMessage } from 'node:http';
import { readBody } from './read-body.js';

export interface DownloadForm {
  readonly token: string;
  /** The JSON that would otherwise be the body. */
  readonly request: Buffer;
}

/** A form is read before its sender is known. */
const MAX_FORM_BYTES = 1 << 20;

export function isForm({ headers }: IncomingMessage): boolean {
  return !headers.authorization && /^application\/x-www-form-urlencoded\b/i.test(headers['content-type'] ?? '');
}

export async function readForm(request: IncomingMessage, maxBytes: number): Promise<DownloadForm> {
  const fields = new URLSearchParams(String(await readBody(request, Math.min(maxBytes, MAX_FORM_BYTES))));
  return { token: fields.get('access_token') ?? '', request: Buffer.from(fields.get('request') ?? '') };
}
