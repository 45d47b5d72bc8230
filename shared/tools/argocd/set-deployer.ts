import { isZero } from './fields.ts';
import { fieldPath } from '../../apiserver/fields/path.ts';
import { getIn, isObject, type Json, type JsonObject, objectIn, stringsIn, withIn } from '../../value/json.ts';
import { ignoredFields } from './ignore.ts';
import { withValuesOf } from '../../apiserver/merge/place.ts';
import type { Deployer, ManagedObject } from '../deployer.ts';
import { annotationOf, inject, labelOf } from '../metadata.ts';
import { remakingOf } from './pruning.ts';

const OWNER_REFERENCES = fieldPath('metadata', 'ownerReferences');
/** Other parts of Argo CD write these. */
const KEPT_ANNOTATIONS = [
  'notified.notifications.argoproj.io',
  'argocd.argoproj.io/refresh',
  'argocd.argoproj.io/hydrate',
];
/** Here an empty value means something. */
const MEANT_WHEN_EMPTY = ['automated', 'enabled', 'plugin', 'managedNamespaceMetadata', 'revisionHistoryLimit'];

/** The ApplicationSet controller, which overwrites the spec, labels, annotations and finalizers of an Application. */
export function applicationSet(managed: ManagedObject): Deployer {
  const { type, base, manifest, live, owners } = managed;
  const writer = owners.find(({ fields }) => !fields.at(OWNER_REFERENCES).isEmpty);
  const remaking = remakingOf(managed);
  return {
    name: 'argocd',
    manager: writer?.manager ?? 'argocd-applicationset-controller',
    serverSide: false,
    prunes: true,
    remaking,
    advice: { leave: "list it in the ApplicationSet's ignoreApplicationDifferences" },
    ignores: (object) => ignoredFields(object, managed),
    decorate(object) {
      const { annotations = [], labels = [] } = managed.options.argocd?.preserved ?? {};
      const kept = {
        annotations: Object.fromEntries(
          [...KEPT_ANNOTATIONS, ...annotations].map((key) => [key, annotationOf(live, key)]),
        ),
        labels: Object.fromEntries(labels.map((key) => [key, labelOf(live, key)])),
      };
      const spelled = withIn(object, ['spec'], withZerosOf(live?.spec, object.spec));
      return withValuesOf(live, inject(spelled, kept), ignoredFields(object, managed), type.schema);
    },
    deploy(client, body) {
      if (remaking) client.delete();
      if (!live || remaking) return client.send({ verb: 'create', body }, { fieldValidation: 'Warn' });
      // What neither side of the change sets was either preserved until now, or is gone without the change too.
      const merged = (...keys: string[]): JsonObject => {
        const others = Object.entries(objectIn(live, ...keys) ?? {}).filter(
          ([key]) => getIn(base ?? manifest, ...keys, key) === undefined,
        );
        return { ...Object.fromEntries(others), ...objectIn(body, ...keys) };
      };
      const hookFinalizers = stringsIn(live, 'metadata', 'finalizers').filter((each) =>
        /^(?:pre|post)-delete-finalizer/.test(each),
      );
      const metadata = {
        ...objectIn(live, 'metadata'),
        labels: merged('metadata', 'labels'),
        annotations: merged('metadata', 'annotations'),
        finalizers: [...new Set([...stringsIn(body, 'metadata', 'finalizers'), ...hookFinalizers])],
      };
      const spec = withLiveAt(managed, objectIn(body, 'spec') ?? {});
      client.send({ verb: 'replace', body: { ...live, metadata, spec } }, { fieldValidation: 'Warn' });
    },
  };
}

/** An ignored field stays even where the template lacks it. */
function withLiveAt(managed: ManagedObject, spec: JsonObject): JsonObject {
  const { live = {} } = managed;
  const inMaps = ignoredFields(live, managed).filter(
    (path) => path[0] === 'f:spec' && path.every((step) => step.startsWith('f:')),
  );
  return inMaps.reduce((result, path) => {
    const keys = path.slice(1).map((step) => step.slice('f:'.length));
    return withIn(result, keys, getIn(live.spec, ...keys));
  }, spec);
}

/** The controller writes through Go's types, which add and drop empty fields. Those are spelled as the live object has them. */
function withZerosOf(live: Json | undefined, wanted: Json | undefined): Json | undefined {
  if (Array.isArray(live) && Array.isArray(wanted))
    return wanted.map((item, at) => withZerosOf(live[at], item) ?? item);
  if (!isObject(live) || !isObject(wanted)) return wanted;
  const members = Object.keys({ ...live, ...wanted }).flatMap((key) => {
    const [held, given] = [getIn(live, key), getIn(wanted, key)];
    const isIdle = saysNothing(key, held) && saysNothing(key, given);
    const value = key === 'valuesObject' ? given : isIdle ? held : withZerosOf(held, given);
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(members);
}

function saysNothing(key: string, value: Json | undefined): boolean {
  if (value === undefined || MEANT_WHEN_EMPTY.includes(key)) return value === undefined;
  return isObject(value) ? Object.entries(value).every((member) => saysNothing(...member)) : isZero(value);
}
