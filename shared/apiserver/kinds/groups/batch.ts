import type { Completion } from '../../schema/type-catalog.ts';
import { getIn, type JsonObject, objectIn, stringIn, withIn } from '../../../value/json.ts';
import { checkJobSpec } from '../batch/job-spec.ts';
import { cronSchedule, timeZone } from '../batch/schedule.ts';
import { type ApiGroup, SPEC } from '../behaviour.ts';
import { checkNotNegative } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel } from '../../validation/formats.ts';
import data from '../../generated/batch.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { selects } from '../../validation/labels.ts';
import { checkCounts, checkSelectsTemplate } from '../pod/workload.ts';

const POD_LABELS = ['spec', 'template', 'metadata', 'labels'] as const;
const UID_LABEL = 'batch.kubernetes.io/controller-uid';
const FIXED_IN_JOBS = [
  'selector',
  'completionMode',
  'podFailurePolicy',
  'backoffLimitPerIndex',
  'managedBy',
  'successPolicy',
];
/** The parts of its template that a suspended Job may change before it first starts. */
const SCHEDULING_DIRECTIVES = [
  'metadata.labels',
  'metadata.annotations',
  'spec.nodeSelector',
  'spec.tolerations',
  'spec.schedulingGates',
  'spec.affinity.nodeAffinity',
];

const completeJob: Completion = (job) => {
  const [metadata = {}, spec = {}] = [objectIn(job, 'metadata'), objectIn(job, 'spec')];
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
  spec.completionMode ??= 'NonIndexed';
  spec.suspend ??= false;
  spec.manualSelector ??= false;
  spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
  const labels = getIn(job, ...POD_LABELS);
  if (labels) metadata.labels ??= labels;
};

function generatedLabels(job: JsonObject): Record<string, string> {
  const [name = '', uid = ''] = [stringIn(job, 'metadata', 'name'), stringIn(job, 'metadata', 'uid')];
  return { 'job-name': name, 'batch.kubernetes.io/job-name': name, 'controller-uid': uid, [UID_LABEL]: uid };
}

function generateSelector(job: JsonObject, old: JsonObject | undefined): JsonObject {
  if (old || getIn(job, 'spec', 'manualSelector')) return job;
  const generated = generatedLabels(job);
  const own = objectIn(job, ...POD_LABELS);
  const labels = { ...generated, ...own };
  const matchLabels = { [UID_LABEL]: generated[UID_LABEL] ?? '', ...objectIn(job, 'spec', 'selector', 'matchLabels') };
  const selecting = withIn(withIn(job, POD_LABELS, labels), ['spec', 'selector', 'matchLabels'], matchLabels);
  // A Job without labels shares its template's very map, on the server too, and so gains what the map gains.
  return getIn(job, 'metadata', 'labels') === own ? withIn(selecting, ['metadata', 'labels'], labels) : selecting;
}

function checkJob(job: Cursor, old: Cursor | undefined): void {
  const spec = job.get('spec');
  const selector = spec.get('selector');
  checkJobSpec(spec);
  selector.present();
  checkSelectsTemplate(selector, spec.get('template'));
  const name = job.get('metadata', 'name');
  if (spec.get('completionMode').text === 'Indexed' && spec.get('completions').number > 0) {
    const hostname = `${name.text}-${spec.get('completions').number - 1}`;
    if (dnsLabel(hostname)) name.invalid(`will not able to create pod with invalid DNS label ${hostname}`);
  }
  if (spec.get('manualSelector').isTrue || (old && !selector.isSet)) return;
  const generated = job.holding(generatedLabels(objectIn(job.value) ?? {}));
  for (const { key, text } of generated.entries) {
    const label = job.get(...POD_LABELS).entry(key);
    // A stored Job may be older than the labels with a prefix.
    if (old && key.includes('/') && !old.get(...POD_LABELS).has(key)) continue;
    if (label.text !== text) label.invalid(`must be '${text}'`);
  }
  if (!selects(selector, generated)) selector.invalid('`selector` not auto-generated');
}

function fixedTemplate(spec: Cursor, isWaiting: boolean): Cursor {
  const template = spec.get('template');
  if (!isWaiting) return template;
  const whole = objectIn(template.value) ?? {};
  const fixed = SCHEDULING_DIRECTIVES.reduce((rest, path) => withIn(rest, path.split('.'), undefined), whole);
  return template.holding(withIn(fixed, ['spec', 'affinity'], objectIn(fixed, 'spec', 'affinity') ?? {}));
}

function checkJobUpdate(job: Cursor, stored: Cursor): void {
  const [spec, old] = [job.get('spec'), stored.get('spec')];
  checkImmutable(spec, old, ...FIXED_IN_JOBS);
  const completions = spec.get('completions');
  if (spec.get('completionMode').text !== 'Indexed') checkImmutable(spec, old, 'completions');
  else if (
    completions.isSet &&
    !completions.equals(old.get('completions')) &&
    !completions.equals(spec.get('parallelism'))
  ) {
    completions.invalid('may not change but in tandem with spec.parallelism');
  }
  const isWaiting = old.get('suspend').isTrue && !stored.get('status').has('startTime');
  if (!fixedTemplate(spec, isWaiting).equals(fixedTemplate(old, isWaiting)))
    spec.get('template').holding('').invalid('field is immutable');
}

function checkCronJob(cronJob: Cursor): void {
  const [spec, name] = [cronJob.get('spec'), cronJob.get('metadata', 'name')];
  // Its Jobs are named after it, with eleven characters more.
  if (name.text.length > 52) name.invalid('must be no more than 52 characters');
  spec.get('schedule').required()?.is(cronSchedule);
  spec.get('timeZone').ifSet()?.is(timeZone);
  spec.get('concurrencyPolicy').oneOf(['Allow', 'Forbid', 'Replace']);
  checkNotNegative(spec, 'startingDeadlineSeconds', 'successfulJobsHistoryLimit', 'failedJobsHistoryLimit');
  const job = spec.get('jobTemplate', 'spec');
  checkJobSpec(job);
  job.get('selector').ifSet()?.invalid('`selector` will be auto-generated');
  if (job.get('manualSelector').isTrue) job.get('manualSelector').holding('true').oneOf(['nil', 'false']);
}

export const batch: ApiGroup = {
  name: 'batch',
  data,
  completions: {
    'batch.v1.Job': completeJob,
    'batch.v1.PodFailurePolicyOnPodConditionsPattern': (pattern) => {
      pattern.status ||= 'True';
    },
  },
  kinds: {
    CronJob: { generation: SPEC, podSpec: 'spec.jobTemplate.spec.template.spec', check: checkCronJob },
    Job: {
      generation: SPEC,
      podSpec: 'spec.template.spec',
      finalizersOnDelete: ['orphan'],
      prepare: generateSelector,
      check: checkJob,
      checkUpdate: checkJobUpdate,
      checkStatus: (status) => checkCounts(status),
    },
  },
};
