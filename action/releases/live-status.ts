import { type JsonObject, objectsIn, stringIn } from '../../shared/value/json.ts';

/** Reasons of Flux's that tell of no fault in the files. */
const NOT_OF_FILES = ['DependencyNotReady', 'HealthCheckFailed', 'PruneFailed', 'TestFailed'];

/** Whether an Argo CD or Flux object's status shows that its controller gets as far as a render. */
export function showsRender(object: JsonObject): boolean {
  const sync = stringIn(object, 'status', 'sync', 'status');
  if (sync) return sync !== 'Unknown';
  const ready = objectsIn(object, 'status', 'conditions').find(
    ({ type }) => type === 'Ready' || type === 'ParametersGenerated',
  );
  return ready !== undefined && (ready.status !== 'False' || NOT_OF_FILES.includes(stringIn(ready, 'reason') ?? ''));
}

/** Whether it shows that its last deployment failed for its files. */
export function showsFailure(object: JsonObject): boolean {
  const phase = stringIn(object, 'status', 'operationState', 'phase');
  if (phase) return ['Failed', 'Error'].includes(phase) && stringIn(object, 'status', 'sync', 'status') !== 'Synced';
  const ready = objectsIn(object, 'status', 'conditions').find(({ type }) => type === 'Ready');
  return ready?.status === 'False' && !showsRender(object);
}
