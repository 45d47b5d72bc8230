import type { Readable } from 'node:stream';
import { EXPORT_FORMAT, type ExportHeader } from '../../shared/protocol/export.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { UPLOAD, type WorkerClient } from '../cluster/client/worker-client.ts';
import { shortened } from './migrate-record.ts';

export interface RestoreListeners {
  readonly onProgress?: (records: number) => void;
  /** Hears of what the Worker has no room for. */
  readonly onNote?: (text: string) => void;
}

/** Makes a new cluster from an export, and returns how many records it had. If interrupted, it can be run again. */
export async function restore(
  client: WorkerClient,
  input: Readable,
  { onProgress, onNote }: RestoreListeners = {},
): Promise<number> {
  let header: ExportHeader | undefined;
  let batch: string[] = [];
  let [size, records, lineNumber] = [0, 0, 0];
  const send = async ({ format, id, mode }: ExportHeader, last: Partial<ExportHeader> = {}): Promise<void> => {
    await client.inHalves('/restore', batch, (part, divisible) => {
      const body = `{"records":[${part.join()}],${JSON.stringify({ format, id, mode, ...last }).slice(1)}`;
      return client.ask<{ restored: number }>({ method: 'POST', path: '/restore', body, divisible });
    });
    [batch, size] = [[], 0];
    onProgress?.(records);
  };

  for await (const line of linesOf(input)) {
    lineNumber += 1;
    const value = parseLine(line, lineNumber);
    if (!header) {
      header = headerIn(value);
    } else if (value.end === true) {
      if (value.records !== records) throw new CannotRun(`the export has ${records} records, not as many as it says`);
      await send(header);
      await send(header, { coverage: header.coverage });
      return records;
    } else {
      const record = Buffer.byteLength(line) > UPLOAD.bytes ? shortened(value, onNote) : line;
      const bytes = Buffer.byteLength(record);
      if (batch.length === UPLOAD.objects || (batch.length > 0 && size + bytes > UPLOAD.bytes)) await send(header);
      batch.push(record);
      size += bytes;
      records += 1;
    }
  }
  throw new CannotRun(header ? 'the export was cut short: its last line is missing' : 'the export is empty');
}

/** Reads no further than it is asked to, and breaks only at line feeds: JSON may hold other line separators as they are. */
async function* linesOf(input: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const [first = '', ...others] = chunk.split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest !== '') yield rest;
}

function parseLine(line: string, lineNumber: number): JsonObject {
  try {
    if (line.startsWith('{')) return parseStored(line);
  } catch {
    // The parser's own message would quote the line.
  }
  throw new CannotRun(`line ${lineNumber} is not as fieldgate export writes it`);
}

function headerIn(value: JsonObject): ExportHeader {
  if (typeof value.format !== 'number' || !value.coverage)
    throw new CannotRun('this is not a file that fieldgate export wrote');
  if (value.format === EXPORT_FORMAT) return value as unknown as ExportHeader;
  throw new CannotRun(`the export has format ${value.format}, and this release reads format ${EXPORT_FORMAT}`);
}
