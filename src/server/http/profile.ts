import type { Exchange } from './exchange.js';

export async function profile(exchange: Exchange): Promise<object> {
  const { table } = await exchange.json<{ table: string }>(['table']);
  return exchange.session.profile(table, { signal: exchange.signal });
}
