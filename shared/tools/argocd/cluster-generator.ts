import { type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { IN_CLUSTER } from './application.ts';
import type { RegisteredCluster } from './cluster-secret.ts';
import { OutOfReach, textEntriesIn } from './fields.ts';
import { flattened, normalizedName, type Parameters } from './parameters.ts';

export function clusterRows(
  generator: JsonObject,
  clusters: readonly RegisteredCluster[],
  isGo: boolean,
): Parameters[] {
  const selector = objectIn(generator, 'selector') ?? {};
  const chosen = clusters.filter(({ labels }) => selects(selector, labels));
  const rows = chosen.map(({ secret, name, server, project, labels, annotations }): Parameters => {
    if (name === undefined || server === undefined || project === undefined) {
      const remedy = 'sync it with --secrets and the command of release 0.3.0 or later';
      throw new OutOfReach(`the mirror holds only digests of the cluster Secret ${secret}: ${remedy}`);
    }
    const metadata = Object.fromEntries(
      Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0),
    );
    return {
      name,
      nameNormalized: normalizedName(name),
      server,
      project,
      ...(isGo ? { metadata } : flattened({ metadata })),
    };
  });
  const isNarrowed = textEntriesIn(selector, 'matchLabels').length + objectsIn(selector, 'matchExpressions').length > 0;
  if (isNarrowed || chosen.some(({ server }) => server === IN_CLUSTER.server)) return rows;
  return [...rows, { ...IN_CLUSTER, nameNormalized: IN_CLUSTER.name, project: '' }];
}

/** A label selector whose values need not be valid labels, since it also selects rows by their addresses. */
export function selects(selector: JsonObject, labels: JsonObject): boolean {
  const holds = (expression: JsonObject): boolean => {
    const [operator, label] = [stringIn(expression, 'operator'), stringIn(labels, stringIn(expression, 'key') ?? '')];
    if (operator === 'Exists' || operator === 'DoesNotExist') return (label !== undefined) === (operator === 'Exists');
    return (label !== undefined && stringsIn(expression, 'values').includes(label)) === (operator === 'In');
  };
  return (
    textEntriesIn(selector, 'matchLabels').every(([key, value]) => stringIn(labels, key) === value) &&
    objectsIn(selector, 'matchExpressions').every(holds)
  );
}
