import { base64url } from 'jose';
import * as v from 'valibot';
import { badRequest } from '../../shared/apiserver/meta/status.ts';

/** Where a listing goes on, as opaque text. It needs no signature: access is checked anew on every page. */
export function continueToken(cursor: object): string {
  return base64url.encode(JSON.stringify(cursor));
}

export function readContinueToken<S extends v.GenericSchema>(schema: S, token: string): v.InferOutput<S> {
  try {
    return v.parse(schema, JSON.parse(new TextDecoder().decode(base64url.decode(token))));
  } catch {
    throw badRequest('invalid continue token: start again without one');
  }
}
