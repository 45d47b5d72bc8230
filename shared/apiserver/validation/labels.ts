import { byteLength } from '../../value/text/byte-length.ts';
import type { Cursor } from './cursor.ts';
import { labelValue, qualifiedName } from './formats.ts';

const ANNOTATION_BYTES = 256 * 1024;

export function checkLabels(labels: Cursor): void {
  for (const { key, text } of labels.entries) {
    labels.holding(key).is(qualifiedName);
    labels.holding(text).is(labelValue);
  }
}

export function checkAnnotations(annotations: Cursor): void {
  let bytes = 0;
  for (const { key, text } of annotations.entries) {
    annotations.holding(key).is((name) => qualifiedName(name.toLowerCase()));
    bytes += key.length + byteLength(text);
  }
  if (bytes > ANNOTATION_BYTES) annotations.tooLong(ANNOTATION_BYTES);
}

export function checkLabelSelector(selector: Cursor): void {
  checkLabels(selector.get('matchLabels'));
  for (const expression of selector.get('matchExpressions').items) {
    const [operator, values] = [expression.get('operator'), expression.get('values')];
    if (operator.text === 'In' || operator.text === 'NotIn') {
      values.required("must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator.text === 'Exists' || operator.text === 'DoesNotExist') {
      values.unlessEmpty()?.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else operator.invalid('not a valid selector operator', 'open-list');
    expression.get('key').is(qualifiedName);
    for (const value of values.items) value.is(labelValue);
  }
}

/** Whether a well-formed label selector matches the labels. */
export function selects(selector: Cursor, labels: Cursor): boolean {
  const satisfied = (expression: Cursor): boolean => {
    const label = labels.entry(expression.get('key').text);
    const operator = expression.get('operator').text;
    const found = label.isSet && (!operator.endsWith('In') || expression.get('values').texts.includes(label.text));
    return found === (operator === 'In' || operator === 'Exists');
  };
  return (
    selector.get('matchLabels').entries.every((wanted) => wanted.equals(labels.entry(wanted.key))) &&
    selector.get('matchExpressions').items.every(satisfied)
  );
}
