import { ApiError } from '../../shared/apiserver/meta/status.ts';

/** The layout of a Resource's and a Catalog's storage. A release that changes it must go on reading the older ones. */
const FORMAT = 1;

/** Whether anything is stored. Throws rather than misread what a later release wrote. */
export function isFormatted({ kv }: DurableObjectStorage): boolean {
  const format = kv.get<number>('format');
  if (format === undefined || format === FORMAT) return format !== undefined;
  const message = `the stored data has format ${format}, and this release reads format ${FORMAT}: upgrade the Worker`;
  throw new ApiError(500, 'InternalError', message);
}

/** Call it with the first write, since a Durable Object that is only read leaves nothing stored. */
export function ensureFormatted(storage: DurableObjectStorage, tables: string): void {
  if (isFormatted(storage)) return;
  storage.sql.exec(tables);
  storage.kv.put('format', FORMAT);
}
