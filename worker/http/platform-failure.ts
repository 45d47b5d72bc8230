import { ApiError } from '../../shared/apiserver/meta/status.ts';

/** The answer to an error that is no refusal. Only Cloudflare's own limits are told, since other messages may quote a value. */
export function unexpectedFailure({ name, message }: Error): ApiError {
  if (name === 'Error' && /^Exceeded allowed .* free tier/.test(message)) {
    const why = "the free plan's allowance for Durable Objects is used up; a real cluster needs the Workers Paid plan";
    return new ApiError(503, 'ServiceUnavailable', why);
  }
  if (
    name === 'Error' &&
    /exceeded its (?:CPU time|memory) limit|^Too many (?:subrequests|API requests)/.test(message)
  ) {
    return new ApiError(503, 'ResourceLimit', 'the request took more CPU time, memory or calls than Cloudflare allows');
  }
  return new ApiError(500, 'InternalError', 'the Worker failed on this request; its log has the cause');
}
