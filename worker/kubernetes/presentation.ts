import { read } from '../../shared/apiserver/api/read.ts';
import { ApiError, badRequest, CannotTell } from '../../shared/apiserver/meta/status.ts';
import { type JsonObject, stringIn } from '../../shared/value/json.ts';
import type { AppContext } from '../http/context.ts';
import { columnsOf } from './columns.ts';
import type { RequestInfo } from './request-info.ts';

/** How stored objects are shown: as themselves, or as the rows of the Table that `kubectl get` asks for. */
export interface Presentation {
  /** The members of a list's body, but for its metadata and its entries. */
  readonly frame: JsonObject;
  readonly entriesKey: 'items' | 'rows';
  entry(stored: JsonObject): JsonObject;
  /** One object as a whole body, as a watch event holds it. */
  alone(stored: JsonObject): JsonObject;
}

const META = 'meta.k8s.io/v1';
const JSON_RANGES = ['application/json', 'application/*', '*/*', ''];

/** Whether the client would rather have `form` than plain JSON. Throws a 406 if it takes neither. */
export function prefers(c: AppContext, form: { g: string; v: string; as: string }): boolean {
  for (const range of (c.req.header('accept') ?? '').split(',')) {
    const [mediaType = '', ...parameters] = range.split(';').map((part) => part.trim());
    if (!JSON_RANGES.includes(mediaType)) continue;
    if (!parameters.some((parameter) => parameter.startsWith('as='))) return false;
    if (Object.entries(form).every(([key, value]) => parameters.includes(`${key}=${value}`))) return true;
  }
  throw new ApiError(406, 'NotAcceptable', 'only application/json is served');
}

export function wantsTable(c: AppContext): boolean {
  return prefers(c, { g: 'meta.k8s.io', v: 'v1', as: 'Table' });
}

export function presentation(c: AppContext, info: RequestInfo): Presentation {
  if (wantsTable(c)) return table(c, info);
  const { apiVersion, kind } = info.type;
  const entry = (stored: JsonObject): JsonObject => inVersion(info, stored);
  return { frame: { kind: `${kind}List`, apiVersion }, entriesKey: 'items', entry, alone: entry };
}

function table(c: AppContext, info: RequestInfo): Presentation {
  const include = c.req.query('includeObject') || 'Metadata';
  if (!['Metadata', 'Object', 'None'].includes(include))
    throw badRequest('includeObject must be Metadata, Object or None');
  const columns = columnsOf(info.type);
  const columnDefinitions = columns.map(({ name, type, format = '', priority = 0 }) => ({
    name,
    type,
    format,
    description: '',
    priority,
  }));
  const frame = { kind: 'Table', apiVersion: META, columnDefinitions };
  const entry = (stored: JsonObject): JsonObject => {
    const object = inVersion(info, stored);
    const metadata = { kind: 'PartialObjectMetadata', apiVersion: META, metadata: object.metadata ?? {} };
    const cells = columns.map((column) => column.cell(object));
    return { cells, object: include === 'Object' ? object : include === 'Metadata' ? metadata : null };
  };
  const alone = (stored: JsonObject): JsonObject => {
    const resourceVersion = stringIn(stored, 'metadata', 'resourceVersion') ?? '';
    return { ...frame, metadata: { resourceVersion }, rows: [entry(stored)] };
  };
  return { frame, entriesKey: 'rows', entry, alone };
}

/** One object that cannot be converted must not hide the others, so it is shown in the version that it has. */
function inVersion({ type, warnings }: RequestInfo, stored: JsonObject): JsonObject {
  try {
    return read(type, stored);
  } catch (error) {
    if (!(error instanceof CannotTell)) throw error;
    const warning = `some objects are shown in ${stringIn(stored, 'apiVersion')}, since Fieldgate cannot convert them`;
    if (!warnings.includes(warning)) warnings.push(warning);
    return stored;
  }
}
