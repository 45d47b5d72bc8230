// The source hydrator renders a dry source, and commits the result to a branch that the Application syncs.
import { getIn, type JsonObject, objectIn, stringIn } from '../../value/json.ts';
import type { Application } from './application.ts';

export function isHydrated({ object }: Application): boolean {
  return getIn(object, 'spec', 'sourceHydrator', 'drySource') !== undefined;
}

/** The folder of plain manifests that the Application syncs. */
export function syncSourceOf({ object }: Application): JsonObject | undefined {
  const { drySource, syncSource } = objectIn(object, 'spec', 'sourceHydrator') ?? {};
  const [targetRevision, path = '.'] = ['targetBranch', 'path'].map((key) => stringIn(syncSource, key));
  const repoURL = stringIn(syncSource, 'repoURL') || stringIn(drySource, 'repoURL');
  return repoURL && targetRevision ? { repoURL, targetRevision, path } : undefined;
}

/** The branch that the hydrator commits to, if that is not the one which is synced. */
export function stagingBranchOf({ object }: Application): string | undefined {
  const branchOf = (key: string): string | undefined => stringIn(object, 'spec', 'sourceHydrator', key, 'targetBranch');
  return branchOf('hydrateTo') === branchOf('syncSource') ? undefined : branchOf('hydrateTo');
}
