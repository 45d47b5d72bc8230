import { matchesLabels, parseLabelSelector } from '../../apiserver/api/selector.ts';
import { matchesPattern } from '../../apiserver/custom/pattern.ts';
import { type ObjectRef, splitApiVersion } from '../../apiserver/meta/object-ref.ts';
import { getIn, type JsonObject, stringIn } from '../../value/json.ts';

/** Whether an object fits the `target` of one of Flux's `ignore` rules, whose names are regular expressions. */
export function isTargeted(target: JsonObject, ref: ObjectRef, object: JsonObject): boolean {
  const { version } = splitApiVersion(stringIn(object, 'apiVersion') ?? '');
  const fitsNames = Object.entries({ ...ref, version }).every(([key, text]) => {
    const pattern = stringIn(target, key);
    return !pattern || matchesPattern(`^(?:${pattern})$`, text);
  });
  const fits = (selector: string, map: string): boolean =>
    matchesLabels(parseLabelSelector(stringIn(target, selector) ?? ''), {
      metadata: { labels: getIn(object, 'metadata', map) ?? {} },
    });
  return fitsNames && fits('labelSelector', 'labels') && fits('annotationSelector', 'annotations');
}
