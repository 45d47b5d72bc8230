import { checkPortNumber } from '../validation/checks.ts';
import type { Cursor } from '../validation/cursor.ts';
import { dns1035Label, dnsSubdomain, type Format } from '../validation/formats.ts';

const REVIEW_VERSIONS = ['v1', 'v1beta1'];

const webhookUrl: Format = (url) =>
  /^https:\/\/[^\s/?#@]+(?:\/[^?#]*)?\??#?$/i.test(url)
    ? undefined
    : 'must be an https URL with a host, and without user information, query or fragment';

const webhookPath: Format = (path) => {
  if (!path.startsWith('/')) return "must start with a '/'";
  const segments = path === '/' ? [] : path.slice(1).replace(/\/$/, '').split('/');
  return segments.map(dnsSubdomain).find(Boolean);
};

/** How the server reaches an admission or a conversion webhook. */
export function checkWebhookClient(client: Cursor): void {
  const [url, service] = [client.get('url'), client.get('service')];
  if (url.isSet === service.isSet) return client.missing('exactly one of url or service is required');
  // A URL may hold credentials.
  const fault = url.isSet && webhookUrl(url.text);
  if (fault) url.holding('').invalid(fault);
  if (!service.isSet) return;
  // The server files each of these two under the other's name.
  service.get('name').named('namespace').required('service name is required');
  service.get('namespace').named('name').required('service namespace is required');
  checkPortNumber(service.get('port'));
  service.get('path').unlessEmpty()?.is(webhookPath);
}

export function checkReviewVersions(versions: Cursor): void {
  if (!versions.required(`must specify one of ${REVIEW_VERSIONS.join(', ')}`)) return;
  const seen = new Set<string>();
  for (const version of versions.items) {
    version.is(dns1035Label);
    if (seen.has(version.text)) version.invalid('duplicate version');
    seen.add(version.text);
  }
  if (!REVIEW_VERSIONS.some((known) => seen.has(known)))
    versions.invalid(`must include at least one of ${REVIEW_VERSIONS.join(', ')}`);
}
