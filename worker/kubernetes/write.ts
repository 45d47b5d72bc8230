import { CRD, describeRef, refOf, SECRET, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError, badRequest } from '../../shared/apiserver/meta/status.ts';
import type { Verb, WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { LIMITS } from '../../shared/limits.ts';
import { type JsonObject, stringIn } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import type { AppContext } from '../http/context.ts';
import { audit } from '../http/audit.ts';
import { json } from '../http/response.ts';
import { establish } from './establish.ts';
import { continueAfter, openListing } from './list.ts';
import { deleteOptions, flag, type WriteOptions, wholeNumber, writeOptions } from './options.ts';
import { refTo, type RequestInfo } from './request-info.ts';
import { type Decoded, patchTypeOf, readApply, readObject, readPatch } from './write-body.ts';
import { DecidingSource } from './deciding-source.ts';

/** Kubernetes leaves out vowels and look-alike digits, so that a generated name spells no word. */
const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX_LENGTH = 5;
const LONGEST_GENERATED_NAME = 63;

export async function create(c: AppContext, info: RequestInfo): Promise<Response> {
  const options = writeOptions(c, 'create');
  const { body, warnings } = await requiredObject(c, options);
  const name = stringIn(body, 'metadata', 'name') || generatedName(stringIn(body, 'metadata', 'generateName'));
  return respond(c, { ...info, name }, { verb: 'create', body }, options, warnings);
}

export async function replace(c: AppContext, info: RequestInfo): Promise<Response> {
  const options = writeOptions(c, 'replace');
  const { body, warnings } = await requiredObject(c, options);
  return respond(c, info, { verb: 'replace', body }, options, warnings);
}

export async function patch(c: AppContext, info: RequestInfo): Promise<Response> {
  const patchType = patchTypeOf(c, info.type);
  const options = writeOptions(c, patchType === 'apply' ? 'apply' : 'patch');
  if (patchType === 'apply') {
    const { body, warnings } = await readApply(c, options.fieldValidation);
    return respond(c, info, { verb: 'apply', body, force: flag(c, 'force') }, options, warnings);
  }
  const { body, warnings } = await readPatch(c, options.fieldValidation);
  return respond(c, info, { verb: 'patch', patchType, body }, options, warnings);
}

export async function remove(c: AppContext, info: RequestInfo): Promise<Response> {
  const { dryRun, body } = deleteOptions(c, (await readObject(c, 'Ignore'))?.body);
  return respond(c, info, { verb: 'delete', body }, { dryRun, manager: '', fieldValidation: undefined }, []);
}

/** Deletes nothing unless the caller may delete every selected object. */
export async function removeCollection(c: AppContext, info: RequestInfo): Promise<Response> {
  const { cluster, store, type, namespace } = info;
  const { dryRun, body } = deleteOptions(c, (await readObject(c, 'Ignore'))?.body);
  if (!dryRun) {
    audit(c, { verb: 'deletecollection' });
    c.var.caller.require('write', cluster);
  }
  const { items, metadata } = await collect(c, info);
  const names = items.map((item) => refOf(item).name);
  for (const name of names) authorize(c, { ...info, name }, dryRun);
  for (const name of names) {
    await store
      .write(type, { verb: 'delete', body, namespace, name, manager: '' }, { dryRun })
      .catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status.code === 404)) throw error;
      });
  }
  if (!dryRun) audit(c, { objects: names.length, names: names.join() });
  return json({ kind: `${type.kind}List`, apiVersion: type.apiVersion, metadata, items });
}

/** As many of the selected objects as one request may delete. Only a caller that pages is given a part of them. */
async function collect(c: AppContext, info: RequestInfo): Promise<{ items: JsonObject[]; metadata: object }> {
  const limit = wholeNumber(c, 'limit');
  const { resourceVersion, objects } = await openListing(c, info);
  const items: JsonObject[] = [];
  let size = 0;
  for await (const object of objects) {
    const last = items.at(-1);
    size += stringifyJson(object).length;
    if (last && (items.length === limit || items.length === LIMITS.batchObjects || size > LIMITS.batchBytes)) {
      if (limit) return { items, metadata: { resourceVersion, continue: continueAfter(last, resourceVersion) } };
      const most = `${LIMITS.batchObjects} objects or ${LIMITS.batchBytes} bytes`;
      throw badRequest(`the selection is larger than the limit of ${most}: delete it in pages, with "limit"`);
    }
    items.push(object);
  }
  return { items, metadata: { resourceVersion } };
}

async function respond(
  c: AppContext,
  info: RequestInfo,
  verb: Verb,
  options: WriteOptions,
  warnings: readonly string[],
): Promise<Response> {
  const { store, type, namespace, name, subresource } = info;
  const { dryRun, manager, fieldValidation } = options;
  if (!dryRun) audit(c, { verb: verb.verb, object: describeRef(refTo(info)), manager: manager || undefined });
  authorize(c, info, dryRun);
  info.warnings.push(...warnings);
  const request: WriteRequest = { ...verb, namespace, name, subresource, manager, fieldValidation };
  const answer = await store.write(type, request, {
    dryRun,
    visible: (catalog) => new DecidingSource(catalog, c.var.caller),
  });
  for (const warning of answer.warnings) info.warnings.push(warning);
  if (!dryRun) audit(c, { outcome: answer.outcome });
  if (!dryRun && sameKind(type, CRD) && verb.verb !== 'delete') await establish(info, answer.response);
  return json(answer.response, { status: answer.outcome === 'created' ? 201 : 200 });
}

/** Any write to a Secret, made or only tried, shows whether it changed a value, and so can confirm a guess. */
function authorize(c: AppContext, info: RequestInfo, dryRun: boolean): void {
  const ref = refTo(info);
  c.var.caller.require(dryRun ? 'read' : 'write', info.cluster, ref);
  if (sameKind(ref, SECRET)) c.var.caller.require('secrets', info.cluster, ref);
}

async function requiredObject(c: AppContext, { fieldValidation }: WriteOptions): Promise<Decoded<JsonObject>> {
  const decoded = await readObject(c, fieldValidation);
  if (!decoded) throw badRequest('the request has no body');
  return decoded;
}

/** Empty without a prefix, which validation then refuses. */
function generatedName(prefix: string | undefined): string {
  if (!prefix) return '';
  const random = crypto.getRandomValues(new Uint32Array(SUFFIX_LENGTH));
  const suffix = Array.from(random, (number) => NAME_ALPHABET[number % NAME_ALPHABET.length]).join('');
  return prefix.slice(0, LONGEST_GENERATED_NAME - SUFFIX_LENGTH) + suffix;
}
