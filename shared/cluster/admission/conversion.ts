import { convertsByWebhook, servedVersion } from '../../apiserver/custom/definition.ts';
import { describeRef } from '../../apiserver/meta/object-ref.ts';
import { type AdmissionRequest, notEvaluated, type Remark } from './request.ts';

export function remarksOnConversion({ type, ref, object }: AdmissionRequest): Remark[] {
  if (!object || !type.definition || !convertsByWebhook(type.definition) || servedVersion(type)?.storage === true)
    return [];
  const message = `A webhook converts ${type.apiVersion} for storage. What it changes cannot be forecast.`;
  return [notEvaluated('conversion-webhook', message, `${describeRef(ref)}: ${message}`)];
}
