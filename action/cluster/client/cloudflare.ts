/** What Cloudflare itself answers with, in place of the Worker. */
export interface PlatformError {
  readonly cause: string;
  /** `less`: a smaller request may pass. `later`: the same one may. `never`: not for hours. */
  readonly remedy: 'less' | 'later' | 'never';
}

const PAID = 'a real cluster needs the Workers Paid plan';

const BY_CODE: ReadonlyMap<string, PlatformError> = new Map([
  [
    '1102',
    {
      cause: `the Worker ran out of CPU time or memory (Cloudflare error 1102). The free plan allows 10 ms for a request; ${PAID}`,
      remedy: 'less',
    },
  ],
  [
    '1027',
    { cause: `the free plan's requests for today are used up (Cloudflare error 1027); ${PAID}`, remedy: 'never' },
  ],
  ['1101', { cause: 'the Worker crashed (Cloudflare error 1101); its log has the cause', remedy: 'later' }],
  ['1015', { cause: 'a rate limiting rule refused the request (Cloudflare error 1015)', remedy: 'later' }],
]);

/** The code stands in plain text, in JSON or in a page, depending on the client. */
const CODE = /error(?:[-_ ]?code)?(?:<[^>]*>|[\s:">])*(1\d{3})\b/i;

/** Reads an answer that is not the Worker's own. */
export function platformError(status: number, body: string): PlatformError | undefined {
  const known = BY_CODE.get(CODE.exec(body)?.[1] ?? '');
  if (known) return known;
  if (status === 413) return { cause: 'a proxy in front of the Worker takes no request this large', remedy: 'less' };
  if (status >= 520 && status <= 530) return { cause: 'Cloudflare got no answer from the Worker', remedy: 'later' };
  return undefined;
}
