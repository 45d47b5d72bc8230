// A CRD's conversion webhook: asked where webhooks are, and named where they are not.
import { convertsByWebhook, definedTypes, servedVersion } from '../../apiserver/custom/definition.ts';
import { formatPath } from '../../apiserver/fields/path.ts';
import { describeRef, refOf } from '../../apiserver/meta/object-ref.ts';
import { ApiError, CannotTell } from '../../apiserver/meta/status.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { differences } from '../../release/changes.ts';
import { getIn, type JsonObject, objectIn, withIn } from '../../value/json.ts';
import { listed } from '../../value/text/wording.ts';
import type { Questions } from './asking/questions.ts';
import { type AdmissionRequest, notEvaluated, refusal, type Write } from './request.ts';
import type { Review } from './review.ts';

const MOST_NAMED = 10;

/** The webhook has said that it cannot convert an object. */
class NotConverted extends CannotTell {}

/** The type, able to convert through its webhook. */
export function withConversion(type: ResourceType, questions: Questions | undefined): ResourceType {
  if (!questions || !type.definition || !convertsByWebhook(type.definition)) return type;
  const { name } = refOf(type.definition);
  const convert = (object: JsonObject, desiredAPIVersion: string): JsonObject => {
    const webhook = { type: 'conversion', holder: name, name } as const;
    const answer = questions.send({ webhook, conversion: { desiredAPIVersion, object } }).value;
    const subject = `the conversion webhook of ${name}`;
    if ('reason' in answer) throw new CannotTell(`${subject} gave no answer to go by: ${answer.reason}`);
    if (answer.state === 'refused') throw new NotConverted(`${subject} failed: ${answer.message}`);
    if (answer.converted?.apiVersion !== desiredAPIVersion) throw new NotConverted(`${subject} gave another version`);
    // Of the metadata, a webhook may change only these.
    return ['labels', 'annotations'].reduce(
      (converted, key) => withIn(converted, ['metadata', key], getIn(answer.converted, 'metadata', key)),
      { ...answer.converted, metadata: objectIn(object, 'metadata') ?? {} } as JsonObject,
    );
  };
  return { ...type, convert };
}

/** Takes the object to its storage version and back, as a write and the next read do. */
export function checkConversion(write: Write, review: Review): void {
  const { type, object } = write;
  if (!isConvertedForStorage(write) || !type.convert || !type.definition) return;
  const storage = definedTypes(type.definition).find((each) => servedVersion(each)?.storage === true) ?? type;
  try {
    const stored = storage.rules.persist(type.convert(object, storage.apiVersion));
    const back = type.rules.persist(type.convert(stored, type.apiVersion));
    const lost = differences(type.rules.persist(object), back, type.schema).filter(({ from }) => from !== undefined);
    if (lost.length === 0) return;
    const paths = listed(
      lost.map(({ path }) => formatPath(path)),
      MOST_NAMED,
    );
    const message = `The conversion to ${storage.apiVersion} for storage does not keep ${paths}.`;
    review.remark({ warning: { code: 'conversion-webhook', path: [], message } });
  } catch (error) {
    if (error instanceof NotConverted) throw refusal(new ApiError(500, undefined, error.message));
    if (!(error instanceof CannotTell)) throw error;
    remarkUnconverted(write, error.message, review);
  }
}

export function remarkOnConversion(request: AdmissionRequest, review: Review): void {
  if (isConvertedForStorage(request) && !review.surroundings.questions)
    remarkUnconverted(request, 'it is not asked without --ask-webhooks', review);
}

function isConvertedForStorage({ type, object }: AdmissionRequest): boolean {
  return Boolean(
    object && type.definition && convertsByWebhook(type.definition) && servedVersion(type)?.storage !== true,
  );
}

function remarkUnconverted({ type, ref }: AdmissionRequest, reason: string, review: Review): void {
  const message = `A webhook converts ${type.apiVersion} for storage. What it changes cannot be forecast: ${reason}.`;
  review.remark(notEvaluated('conversion-webhook', message, `${describeRef(ref)}: ${message}`));
}
