import type { ExportPage } from '../../shared/protocol/export.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { WorkerClient } from '../cluster/client/worker-client.ts';

/** A cluster as JSON lines: a header, a record for each object, and a count. It holds one page at a time. */
export async function* exportLines(client: WorkerClient): AsyncGenerator<string> {
  let records = 0;
  for await (const page of client.pages<ExportPage>({ path: '/export' })) {
    if (page.header) yield line(page.header);
    yield page.records.map(line).join('');
    records += page.records.length;
  }
  // Without this last line, an export was cut short.
  yield line({ end: true, records });
}

function line(value: object): string {
  return `${stringifyJson(value)}\n`;
}
