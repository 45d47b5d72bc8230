import data from '../../generated/apps.ts';
import { getIn, type JsonObject, mapValues, objectIn, objectsIn, stringIn, withIn } from '../../../value/json.ts';
import { badRequest } from '../../meta/status.ts';
import type { Completion } from '../../schema/type-catalog.ts';
import { amountOf, checkCountOrPercent, checkNotNegative } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel } from '../../validation/formats.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkLabelSelector } from '../../validation/labels.ts';
import { sameMeaning } from '../../validation/same-meaning.ts';
import { type ApiGroup, type Behaviour, SPEC } from '../behaviour.ts';
import { checkClaimSpec } from '../core/claim.ts';
import { checkPodTemplate, checkTemplateLabels } from '../pod/spec.ts';
import { checkCounts, checkLongRunning, checkReplicaCounts, checkSelector } from '../pod/workload.ts';

const TEMPLATE_GENERATION = ['metadata', 'annotations', 'deprecated.daemonset.template.generation'];
const FIXED_IN_STATEFUL_SETS = ['selector', 'serviceName', 'podManagementPolicy', 'volumeClaimTemplates'];

/** The decoder writes a missing bound as 0, so only what was sent tells the two apart. */
function rollingDefaults(bounds: JsonObject): Completion {
  return (strategy, sent) => {
    if (strategy.type !== 'RollingUpdate') return;
    strategy.rollingUpdate = mapValues(bounds, (value, bound) => getIn(sent, 'rollingUpdate', bound) ?? value);
  };
}

const workload = {
  generation: SPEC,
  podSpec: 'spec.template.spec',
  checkUpdate: (next, old) => checkImmutable(next.get('spec'), old.get('spec'), 'selector'),
  checkStatus: checkReplicaCounts,
} satisfies Behaviour;

function checkWorkload(spec: Cursor, template = spec.get('template'), checkTemplate = checkPodTemplate): void {
  checkSelector(spec);
  checkTemplate(template);
  checkLongRunning(spec);
}

function checkReplicated(spec: Cursor, template?: Cursor, checkTemplate?: typeof checkPodTemplate): void {
  const selector = spec.get('selector');
  if (selector.present() && !selector.passes(checkLabelSelector)) selector.invalid('invalid label selector');
  checkWorkload(spec, template, checkTemplate);
}

function checkDeployment(deployment: Cursor): void {
  const spec = deployment.get('spec');
  checkReplicated(spec);
  checkNotNegative(spec, 'revisionHistoryLimit', 'progressDeadlineSeconds');
  const deadline = spec.get('progressDeadlineSeconds');
  if (deadline.number <= spec.get('minReadySeconds').number) deadline.invalid('must be greater than minReadySeconds');

  const strategy = spec.get('strategy');
  const [type, rolling] = [strategy.get('type').text, strategy.get('rollingUpdate')];
  strategy.holding(type).oneOf(['Recreate', 'RollingUpdate']);
  if (type === 'Recreate') rolling.ifSet()?.forbidden("may not be specified when strategy `type` is 'Recreate'");
  if (type !== 'RollingUpdate') return;
  const [unavailable, surge] = [rolling.get('maxUnavailable'), rolling.get('maxSurge')];
  checkCountOrPercent(unavailable, 100);
  checkCountOrPercent(surge);
  if (amountOf(unavailable) === 0 && amountOf(surge) === 0) unavailable.invalid('may not be 0 when `maxSurge` is 0');
}

function checkDaemonSet(set: Cursor): void {
  const spec = set.get('spec');
  checkWorkload(spec);
  checkNotNegative(spec, 'revisionHistoryLimit');
  const strategy = spec.get('updateStrategy');
  strategy.holding(strategy.get('type').text).oneOf(['RollingUpdate', 'OnDelete']);
  if (strategy.get('type').text !== 'RollingUpdate') return;
  const [unavailable, surge] = [
    strategy.get('rollingUpdate', 'maxUnavailable'),
    strategy.get('rollingUpdate', 'maxSurge'),
  ];
  checkCountOrPercent(unavailable, 100);
  checkCountOrPercent(surge, 100);
  if (amountOf(unavailable) !== 0 && amountOf(surge) !== 0)
    surge.invalid('may not be set when maxUnavailable is non-zero');
  if (amountOf(unavailable) === 0 && amountOf(surge) === 0) unavailable.missing('cannot be 0 when maxSurge is 0');
}

function countTemplates(set: JsonObject, old: JsonObject | undefined): JsonObject {
  const count = Number(stringIn(old ?? set, ...TEMPLATE_GENERATION) ?? 0);
  const changed = !sameMeaning(getIn(set, 'spec', 'template'), getIn(old, 'spec', 'template'));
  return withIn(set, TEMPLATE_GENERATION, String(old ? count + Number(changed) : Math.max(count, 1)));
}

/** The template as its pods will have it, with a volume for each claim template. */
function templateWithClaims(spec: Cursor): Cursor {
  const template = spec.get('template');
  const names = new Set(spec.get('volumeClaimTemplates').items.map((claim) => claim.get('metadata', 'name').text));
  const claims = [...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  const own = objectsIn(template.value, 'spec', 'volumes').filter(
    (volume) => !names.has(stringIn(volume, 'name') ?? ''),
  );
  return template.holding(withIn(objectIn(template.value) ?? {}, ['spec', 'volumes'], [...claims, ...own]));
}

function checkStatefulSet(set: Cursor, old: Cursor | undefined): void {
  const spec = set.get('spec');
  if (!spec.before(34)) checkReplicated(spec, templateWithClaims(spec));
  else checkReplicated(spec, undefined, checkTemplateLabels);
  if (!old) {
    if (!spec.before(33)) spec.get('serviceName').unlessEmpty()?.is(dnsLabel);
    for (const claim of spec.before(34) ? [] : spec.get('volumeClaimTemplates').items)
      checkClaimSpec(claim.get('spec'));
  }
  spec.get('podManagementPolicy').oneOf(['OrderedReady', 'Parallel']);
  spec.get('ordinals', 'start').atLeast(0);
  for (const when of ['whenDeleted', 'whenScaled'])
    spec.get('persistentVolumeClaimRetentionPolicy', when).oneOf(['Retain', 'Delete']);
  const strategy = spec.get('updateStrategy');
  const [type, rolling] = [strategy.get('type').text, strategy.get('rollingUpdate')];
  strategy.holding(type).oneOf(['RollingUpdate', 'OnDelete']);
  if (type === 'OnDelete') rolling.ifSet()?.invalid("only allowed for updateStrategy 'RollingUpdate'");
  else rolling.get('partition').atLeast(0);
}

function checkStatefulSetUpdate(set: Cursor, old: Cursor): void {
  const fixed = [...FIXED_IN_STATEFUL_SETS, ...(set.before(33) ? ['revisionHistoryLimit'] : [])];
  const changed = fixed.filter((field) => !set.get('spec', field).equals(old.get('spec', field)));
  if (changed.length > 0)
    set.get('spec').forbidden(`updates to immutable fields of a statefulset spec are forbidden: ${changed.join(', ')}`);
}

export const apps: ApiGroup = {
  name: 'apps',
  data,
  completions: {
    'apps.v1.DeploymentStrategy': rollingDefaults({ maxSurge: '25%', maxUnavailable: '25%' }),
    'apps.v1.DaemonSetUpdateStrategy': rollingDefaults({ maxSurge: 0, maxUnavailable: 1 }),
    'apps.v1.DaemonSet': (set) => {
      const count = stringIn(set, ...TEMPLATE_GENERATION) ?? '0';
      if (!/^[+-]?\d{1,15}$/.test(count)) throw badRequest(`${TEMPLATE_GENERATION.join('.')}: must be an integer`);
      Object.assign(set, withIn(set, TEMPLATE_GENERATION, String(Number(count))));
    },
    'apps.v1.StatefulSetUpdateStrategy': (strategy, sent) => {
      if (!getIn(sent, 'type')) strategy.rollingUpdate ??= { partition: 0 };
    },
    'apps.v1.StatefulSetSpec': (spec) => {
      for (const claim of objectsIn(spec, 'volumeClaimTemplates'))
        Object.assign(claim, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
    },
  },
  kinds: {
    ControllerRevision: {
      check(revision) {
        revision.get('data').present('data is mandatory');
        revision.get('revision').atLeast(0);
      },
      checkUpdate: (next, old) => checkImmutable(next, old, 'data'),
    },
    DaemonSet: {
      ...workload,
      prepare: countTemplates,
      check: checkDaemonSet,
      checkStatus: (status) => checkCounts(status),
    },
    Deployment: {
      ...workload,
      generation: [['spec'], ['metadata', 'annotations']],
      beyondStatus: [['spec'], ['metadata', 'labels']],
      check: checkDeployment,
    },
    ReplicaSet: { ...workload, check: (set) => checkReplicated(set.get('spec')) },
    StatefulSet: {
      ...workload,
      name: dnsLabel,
      check: checkStatefulSet,
      checkUpdate: checkStatefulSetUpdate,
    },
  },
};
