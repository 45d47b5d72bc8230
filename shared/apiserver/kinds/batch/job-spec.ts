import { checkNotNegative } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { domainPrefixedPath, qualifiedName } from '../../validation/formats.ts';
import { checkPodTemplate } from '../pod/spec.ts';

const COUNTS = [
  'parallelism',
  'completions',
  'activeDeadlineSeconds',
  'backoffLimit',
  'ttlSecondsAfterFinished',
  'backoffLimitPerIndex',
  'maxFailedIndexes',
];

/** What a Job and a CronJob's template have in common. */
export function checkJobSpec(spec: Cursor): void {
  checkNotNegative(spec, ...COUNTS);
  checkIndexing(spec);
  spec.get('managedBy').ifSet()?.is(domainPrefixedPath);
  checkPodTemplate(spec.get('template'));
  const restart = spec.get('template', 'spec', 'restartPolicy');
  const hasPolicy = spec.has('podFailurePolicy');
  if (restart.text === 'Always') restart.missing('valid values: "OnFailure", "Never"');
  else restart.oneOf(hasPolicy ? ['Never'] : ['OnFailure', 'Never']);
  spec
    .get('podReplacementPolicy')
    .ifSet()
    ?.oneOf(hasPolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed']);
  for (const rule of spec.get('podFailurePolicy', 'rules').items) checkFailureRule(rule, spec);
}

function checkIndexing(spec: Cursor): void {
  const [mode, completions, mostFailed] = [
    spec.get('completionMode'),
    spec.get('completions'),
    spec.get('maxFailedIndexes'),
  ];
  mode.ifSet()?.oneOf(['NonIndexed', 'Indexed']);
  if (mostFailed.isSet) spec.get('backoffLimitPerIndex').present('when maxFailedIndexes is specified');
  if (mode.text !== 'Indexed') {
    const isKnown = !mode.isSet || mode.text === 'NonIndexed';
    for (const field of [...(isKnown ? ['backoffLimitPerIndex', 'maxFailedIndexes'] : []), 'successPolicy'])
      spec.get(field).ifSet()?.invalid('requires indexed completion mode');
    return;
  }
  completions.present('when completion mode is Indexed');
  spec.get('parallelism').between(0, 100_000);
  if (completions.isSet && mostFailed.isSet && mostFailed.number > completions.number)
    mostFailed.invalid('must be less than or equal to completions');
  for (const rule of spec.get('successPolicy').ifSet()?.get('rules').required()?.items ?? []) {
    rule.required('at least one of succeededCount or succeededIndexes must be specified');
    if (!completions.isSet) continue;

    const indexes = rule.get('succeededIndexes');
    const count = indexes.isSet ? countIndexes(indexes.text, completions.number) : completions.number;
    if (count === undefined) indexes.invalid('must be rising indexes and ranges, each below completions');
    rule
      .get('succeededCount')
      .ifSet()
      ?.between(0, count ?? 0);
  }
}

/** How many indexes a list such as `0,2-4` names. Undefined if it is malformed. */
function countIndexes(text: string, completions: number): number | undefined {
  if (text === '') return 0;
  const ranges = text.split(',');
  const rises = text
    .split(/[,-]/)
    .map(Number)
    .every((index, at, all) => index < (all[at + 1] ?? completions));
  if (!rises || !ranges.every((range) => /^\d+(?:-\d+)?$/.test(range))) return undefined;
  return ranges
    .map((range) => range.split('-').map(Number))
    .reduce((sum, [from = 0, to = from]) => sum + to - from + 1, 0);
}

function checkFailureRule(rule: Cursor, spec: Cursor): void {
  const [action, exit] = [rule.get('action'), rule.get('onExitCodes')];
  action.required()?.oneOf(['Count', 'FailIndex', 'FailJob', 'Ignore']);
  if (action.text === 'FailIndex' && !spec.has('backoffLimitPerIndex'))
    action.invalid('requires the backoffLimitPerIndex to be set');
  if (exit.isSet === rule.has('onPodConditions'))
    rule.invalid('exactly one of onExitCodes and onPodConditions is required');
  for (const condition of rule.get('onPodConditions').items) {
    condition.get('type').is(qualifiedName);
    condition.get('status').oneOf(['False', 'True', 'Unknown']);
  }
  if (!exit.isSet) return;
  const [operator, name, codes] = [exit.get('operator'), exit.get('containerName'), exit.get('values')];
  operator.required()?.oneOf(['In', 'NotIn']);
  const containers = ['containers', 'initContainers'].flatMap((list) => spec.get('template', 'spec', list).items);
  if (name.isSet && !containers.some((container) => container.get('name').equals(name))) {
    name.invalid('must be one of the container or initContainer names in the pod template');
  }
  if (codes.isEmpty) codes.invalid('at least one value is required');
  const seen = new Set<string>();
  let previous = -Infinity;
  for (const code of codes.items) {
    if (operator.text === 'In' && code.number === 0) code.invalid('must not be 0 for the In operator');
    code.uniqueIn(seen, String(code.number));
    if (code.number < previous) codes.invalid('must be ordered');
    previous = code.number;
  }
}
