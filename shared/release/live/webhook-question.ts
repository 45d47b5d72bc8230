import type { Json, JsonObject } from '../../value/json.ts';

/** The kinds that name webhooks. */
export const WEBHOOK_HOLDERS = {
  mutating: { group: 'admissionregistration.k8s.io', kind: 'MutatingWebhookConfiguration' },
  validating: { group: 'admissionregistration.k8s.io', kind: 'ValidatingWebhookConfiguration' },
  conversion: { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' },
} as const;

/** Never an address: whoever calls the webhook takes that from the live holder. A conversion webhook has its CRD's name. */
export interface WebhookName {
  readonly type: keyof typeof WEBHOOK_HOLDERS;
  readonly holder: string;
  readonly name: string;
}

interface Version {
  readonly group: string;
  readonly version: string;
}

/** The request of an AdmissionReview, less the `uid` and the marks of a dry run, which the caller sets. */
export interface ReviewRequest {
  readonly kind: Version & { readonly kind: string };
  readonly resource: Version & { readonly resource: string };
  readonly requestKind: Version & { readonly kind: string };
  readonly requestResource: Version & { readonly resource: string };
  readonly name?: string;
  readonly namespace?: string;
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  readonly userInfo: { readonly username: string; readonly groups: readonly string[] };
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  readonly options: JsonObject;
}

/** With neither `review` nor `conversion`, it asks only whether the webhook can be reached. */
export interface WebhookQuestion {
  readonly webhook: WebhookName;
  readonly review?: ReviewRequest;
  readonly conversion?: { readonly desiredAPIVersion: string; readonly object: JsonObject };
}

export type WebhookAnswer =
  | {
      readonly state: 'allowed';
      readonly patch?: Json[];
      readonly converted?: JsonObject;
      readonly warnings?: readonly string[];
    }
  | { readonly state: 'refused'; readonly code: number; readonly message: string }
  /** `silent`: it was called and gave no answer, so the next call may be as slow. */
  | { readonly state: 'unasked' | 'silent'; readonly reason: string; readonly lacksAgent?: true };

/** The answers are in the order of the questions. It never rejects for a webhook's sake. */
export type AskWebhooks = (questions: readonly WebhookQuestion[]) => Promise<WebhookAnswer[]>;

export function unasked(reason: string): WebhookAnswer {
  return { state: 'unasked', reason };
}
