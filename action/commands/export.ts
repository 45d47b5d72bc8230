import type { ExportPage } from '../../shared/protocol/export.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { WorkerClient } from '../cluster/client/worker-client.ts';

/** The last line of an export, without which it was cut short. */
export interface ExportEnd {
  readonly end: true;
  readonly records: number;
}

/** A cluster as JSON lines: a header, a record for each object, and a count. It holds one page at a time. */
export async function* exportLines(client: WorkerClient): AsyncGenerator<string> {
  let records = 0;
  let token: string | undefined;
  do {
    const page = await client.ask<ExportPage>({
      method: 'GET',
      path: '/export',
      query: { continue: token },
    });
    if (page.header) yield line(page.header);
    yield page.records.map(line).join('');
    records += page.records.length;
    token = page.continue;
  } while (token);
  yield line({ end: true, records } satisfies ExportEnd);
}

function line(value: object): string {
  return `${stringifyJson(value)}\n`;
}
