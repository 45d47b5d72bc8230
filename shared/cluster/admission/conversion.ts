import { convertsByWebhook, servedVersion } from '../../apiserver/custom/definition.ts';
import { describeRef } from '../../apiserver/meta/object-ref.ts';
import type { AdmissionRequest, Remark } from './request.ts';

export function remarksOnConversion({ type, ref, object }: AdmissionRequest): Remark[] {
  if (!object || !type.definition || !convertsByWebhook(type.definition) || servedVersion(type)?.storage === true)
    return [];
  const code = 'conversion-webhook';
  const message = `A webhook converts ${type.apiVersion} for storage. What it changes cannot be forecast.`;
  return [{ warning: { code, path: [], message }, unchecked: [{ code, message: `${describeRef(ref)}: ${message}` }] }];
}
