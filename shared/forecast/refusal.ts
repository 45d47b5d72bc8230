import type { Path } from '../apiserver/fields/path.ts';
import { pathOfKeys } from '../apiserver/merge/place.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { CRD, type GroupKind, sameKind, SECRET } from '../apiserver/meta/object-ref.ts';
import type { ApiError, StatusCause } from '../apiserver/meta/status.ts';
import { isImmutableCause } from '../apiserver/validation/immutable.ts';
import { AdmissionRefusal } from '../cluster/admission/request.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { equal, type Json } from '../value/json.ts';
import { type Rehearsal, valuesAt } from './rehearse/rehearsal.ts';

/** The server's message. For a Secret it is cut down to the parts that cannot quote a value. */
export function reasonOf(type: GroupKind, error: ApiError): string {
  const { message, status } = error;
  if (error instanceof AdmissionRefusal) return message;
  if (!sameKind(type, SECRET) || error.quotesNoValue) return message;
  const causes = status.details?.causes?.map((cause) => `${cause.field}: ${withoutValue(cause)}`) ?? [];
  return `the Secret is invalid: ${causes.join(', ') || 'a value has the wrong type or is not base64'}`;
}

function withoutValue({ reason, field = '', message }: StatusCause): string {
  const isHarmless =
    /^FieldValue(Required|Forbidden|TooLong)$/.test(reason ?? '') || /^(type|metadata\.name)/.test(field);
  return isHarmless ? message : 'Invalid value';
}

/** Points at the refused fields whose cause is not plain from the manifest. */
export function refusalWarnings(rehearsal: Rehearsal, error: ApiError): Located<Warning>[] {
  const { type, live, desired, deployer } = rehearsal;
  if (!live) return [];
  return (error.status.details?.causes ?? []).flatMap((cause): Located<Warning>[] => {
    const path = pathOfField(rehearsal, cause.field ?? '');
    const value = valueAt(live, path, type.schema);
    if (sameKind(type, CRD) && cause.field?.startsWith('status.storedVersions[')) return [storedVersion(path, value)];
    if (isImmutableCause(cause)) {
      const recreate = deployer.advice.recreate ?? 'delete it before deploying';
      const fix = `Keep the live value, or give the object a new name. To recreate it, ${recreate}.`;
      // A whole spec would say nothing about which field it is.
      const values = equal(path as string[], ['f:spec']) ? {} : valuesAt(rehearsal, path);
      return [
        {
          code: 'immutable',
          path,
          message: 'This cannot be changed on an existing object, and force does not help.',
          ...values,
          fix,
        },
      ];
    }
    if (value === undefined || desired.sets(path)) return [];
    const message = 'The manifest does not set this, but it stays on the live object, where it no longer fits.';
    return [
      {
        code: 'leftover-field',
        path,
        message,
        live: value,
        fix: 'Remove it from the live object with kubectl patch, together with this change.',
      },
    ];
  });
}

/** Objects that are still stored in a version cannot be read once it is gone. */
function storedVersion(path: Path, live: Json | undefined): Located<Warning> {
  return {
    code: 'leftover-field',
    path,
    message: 'The manifest drops a version in which objects may still be stored.',
    live,
    fix: 'Keep the version for now. First migrate every object to the storage version, and only then take the old one out of status.storedVersions and the manifest.',
  };
}

/** Validation spells a path as `spec.containers[0].env` or `data[key]`. */
export function keysOfField(field: string): string[] {
  return [...field.matchAll(/\[([^\]]*)\]|[^.[\]]+/g)].map(([name, bracketed]) => bracketed ?? name);
}

function pathOfField({ type, live = {}, desired }: Rehearsal, field: string): Path {
  const keys = keysOfField(field);
  const written = pathOfKeys(desired.written, keys, type.schema);
  return desired.sets(written) ? written : pathOfKeys(live, keys, type.schema);
}
