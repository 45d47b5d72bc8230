import { groupedBy } from '../../value/grouping.ts';
import { compareText } from '../../value/json.ts';
import { formatPath, type Path } from '../fields/path.ts';
import { ApiError } from '../meta/status.ts';
import { type Owner, writerKey } from './owner.ts';

/** A field that an apply would change and that another writer owns. */
export interface Conflict {
  readonly path: Path;
  readonly owner: Owner;
}

/** The 409 of an apply that was not forced. */
export class ConflictError extends ApiError {
  constructor(readonly conflicts: readonly Conflict[]) {
    const causes = conflicts.map(({ path, owner }) => ({
      reason: 'FieldManagerConflict',
      message: `conflict with ${describeOwner(owner)}`,
      field: formatPath(path),
    }));
    super(409, 'Conflict', describeConflicts(conflicts), { causes });
  }
}

function describeOwner({ manager, operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : '';
  return `${JSON.stringify(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

function describeConflicts(conflicts: readonly Conflict[]): string {
  const [only] = conflicts;
  if (only && conflicts.length === 1) {
    return `Apply failed with 1 conflict: conflict with ${describeOwner(only.owner)}: ${formatPath(only.path)}`;
  }
  const lines = [...groupedBy(conflicts, ({ owner }) => owner)]
    .sort(([a], [b]) => compareText(writerKey(a), writerKey(b)))
    .flatMap(([owner, own]) => [
      `conflicts with ${describeOwner(owner)}:`,
      ...own.map(({ path }) => `- ${formatPath(path)}`),
    ]);
  return `Apply failed with ${conflicts.length} conflicts: ${lines.join('\n')}`;
}
