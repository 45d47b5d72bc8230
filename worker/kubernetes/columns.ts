import { kindKey } from '../../shared/apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { servedVersion } from '../../shared/apiserver/custom/definition.ts';
import { getIn, isObject, type Json, type JsonObject, objectIn, objectsIn, stringIn } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';

/** One column of `kubectl get`. */
export interface Column {
  readonly name: string;
  readonly type: string;
  readonly format?: string;
  /** Above 0, it shows only with `-o wide`. */
  readonly priority?: number;
  cell(object: JsonObject): Json;
}

const text = (name: string, cell: Column['cell']): Column => ({ name, type: 'string', cell });
const field = (name: string, path: string, absent: Json = '<none>'): Column =>
  text(name, (object) => follow(object, path) ?? absent);
const count = (name: string, path: string): Column => ({ ...field(name, path, 0), type: 'integer' });
const keys = (name: string, ...maps: string[]): Column => ({
  name,
  type: 'integer',
  cell: (object) => maps.flatMap((map) => Object.keys(objectIn(object, map) ?? {})).length,
});
const ratio = (name: string, ...paths: string[]): Column =>
  text(name, (object) => paths.map((path) => show(follow(object, path) ?? 0)).join('/'));
const each = (name: string, list: string[], describe: (item: JsonObject) => string): Column =>
  text(
    name,
    (object) =>
      objectsIn(object, ...list)
        .map(describe)
        .join() || '<none>',
  );

const NAME: Column = { ...field('Name', '.metadata.name'), format: 'name' };
const AGE = text('Age', (object) => age(getIn(object, 'metadata', 'creationTimestamp')));
const READY = ratio('Ready', '.status.readyReplicas', '.spec.replicas');
const IMAGES = {
  ...each('Images', ['spec', 'template', 'spec', 'containers'], ({ image }) => show(image)),
  priority: 1,
};

/** The most telling of the API server's columns, for the kinds that people list most. */
const BUILT_IN_COLUMNS: Readonly<Record<string, readonly Column[]>> = {
  '/ConfigMap': [keys('Data', 'data', 'binaryData'), AGE],
  '/Namespace': [field('Status', '.status.phase'), AGE],
  '/PersistentVolumeClaim': [field('Status', '.status.phase'), field('Volume', '.spec.volumeName', ''), AGE],
  '/Secret': [field('Type', '.type'), keys('Data', 'data'), AGE],
  '/Service': [
    field('Type', '.spec.type'),
    field('Cluster-IP', '.spec.clusterIP'),
    each('Port(s)', ['spec', 'ports'], ({ port, protocol }) => `${show(port)}/${show(protocol)}`),
    AGE,
  ],
  'apps/DaemonSet': [
    count('Desired', '.status.desiredNumberScheduled'),
    count('Ready', '.status.numberReady'),
    AGE,
    IMAGES,
  ],
  'apps/Deployment': [
    READY,
    count('Up-to-date', '.status.updatedReplicas'),
    count('Available', '.status.availableReplicas'),
    AGE,
    IMAGES,
  ],
  'apps/StatefulSet': [READY, AGE, IMAGES],
  'batch/CronJob': [field('Schedule', '.spec.schedule'), field('Suspend', '.spec.suspend'), AGE],
  'networking.k8s.io/Ingress': [
    field('Class', '.spec.ingressClassName'),
    each('Hosts', ['spec', 'rules'], ({ host }) => show(host ?? '*')),
    AGE,
  ],
};

export function columnsOf(type: ResourceType): Column[] {
  const declared = objectsIn(servedVersion(type), 'additionalPrinterColumns').map(printerColumn);
  return [NAME, ...(declared.length > 0 ? declared : (BUILT_IN_COLUMNS[kindKey(type)] ?? [AGE]))];
}

function printerColumn(declared: JsonObject): Column {
  const [name = '', type = 'string', path = ''] = ['name', 'type', 'jsonPath'].map((key) => stringIn(declared, key));
  const cell = (object: JsonObject): Json => {
    const value = follow(object, path) ?? null;
    if (value === null) return null;
    return type === 'date' ? age(value) : type === 'string' ? show(value) : value;
  };
  return { name, type, priority: typeof declared.priority === 'number' ? declared.priority : 0, cell };
}

const STEP = /\.((?:\\.|[^\\.[])+)|\[(\d+|\*)\]|\[\?\(@\.([\w.]+) *== *['"]([^'"]*)['"]\)\]|\['([^']*)'\]/gy;

/** The first value at a JSONPath of keys, indexes, `[*]` and `[?(@.key=="value")]`. Any other path finds nothing. */
function follow(object: JsonObject, path: string): Json | undefined {
  let values: Json[] = [object];
  let followed = 0;
  for (const [step, dotted, index, tested, wanted, quoted] of path.matchAll(STEP)) {
    const key = quoted ?? dotted?.replace(/\\(.)/g, '$1');
    followed += step.length;
    values = values.flatMap((value): Json[] => {
      if (key !== undefined) return isObject(value) ? [getIn(value, key) ?? null] : [];
      if (!Array.isArray(value)) return [];
      if (tested !== undefined) return value.filter((item) => getIn(item, ...tested.split('.')) === wanted);
      return index === '*' ? value : value.slice(Number(index), Number(index) + 1);
    });
  }
  return followed === path.length ? values.find((value) => value !== null) : undefined;
}

function show(value: Json | undefined): string {
  return typeof value === 'string' ? value : stringifyJson(value ?? null);
}

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

function age(time: Json | undefined): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(show(time))) / 1000));
  if (Number.isNaN(seconds)) return '<unknown>';
  const [unit, length] = UNITS.find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / length)}${unit}`;
}
