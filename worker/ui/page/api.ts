import type { InventoryItem, InventoryPage } from '../../../shared/protocol/views.ts';
import { stringIn } from '../../../shared/value/json.ts';
import { parseStored } from '../../../shared/value/json-text.ts';

const TOKEN = 'fieldgate-token';

export type Query = Readonly<Record<string, string | undefined>>;

export class NotSignedIn extends Error {}

/** The token lasts as long as the tab, and travels only in a header. */
export const session = {
  isOpen: (): boolean => sessionStorage.getItem(TOKEN) !== null,
  open: (token: string): void => sessionStorage.setItem(TOKEN, token),
  close: (): void => sessionStorage.removeItem(TOKEN),
};

export function queryString(query: Query): string {
  const text = new URLSearchParams(
    Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
  ).toString();
  return text && `?${text}`;
}

/** Asks the Worker. With a body it posts, which this page does only for a plan. */
export async function ask<T>(path: readonly string[], query: Query = {}, body?: string): Promise<T> {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN)}`, 'content-type': 'application/yaml' };
  const url = `/${path.map(encodeURIComponent).join('/')}${queryString(query)}`;
  const response = await fetch(url, {
    headers,
    redirect: 'error',
    ...(body !== undefined && { method: 'POST', body }),
  }).catch(() => {
    throw new Error('The Worker cannot be reached.');
  });
  const isJson = response.headers.get('content-type')?.includes('json');
  const answer = isJson ? parseStored(await response.text()) : undefined;
  if (response.ok && answer) return answer as T;
  const message = stringIn(answer, 'message') ?? `the Worker answered ${response.status}`;
  throw response.status === 401 ? new NotSignedIn(message) : new Error(message);
}

export async function inventoryOf(cluster: string, fieldManager?: string): Promise<InventoryItem[]> {
  const pages: InventoryPage[] = [];
  do pages.push(await ask(['clusters', cluster, 'inventory'], { fieldManager, continue: pages.at(-1)?.continue }));
  while (pages.at(-1)?.continue);
  return pages.flatMap(({ items }) => items);
}
