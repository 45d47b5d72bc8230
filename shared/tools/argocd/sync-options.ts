import type { JsonObject } from '../../value/json.ts';
import { annotationOf } from '../metadata.ts';

export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export function optionsOn(object: JsonObject | undefined): string[] {
  return (annotationOf(object, SYNC_OPTIONS) ?? '').split(',').flatMap((option) => option.trim() || []);
}

/** Each is followed if it is `true` or `false`. The other value is the default. */
const SWITCHES =
  `ApplyOutOfSyncOnly ClientSideApplyMigration CreateNamespace Delete FailOnSharedResource Force Prune PruneLast
  Replace RespectIgnoreDifferences ServerSideApply SkipDryRunOnMissingResource`.split(/\s+/);
const READ = new Set([
  ...SWITCHES.flatMap((name) => [`${name}=true`, `${name}=false`]),
  'Prune=confirm',
  'Delete=confirm',
]);
/** Validate turns off only kubectl's own validation, which kubectl leaves to the server anyway. */
const INERT = /^(?:Validate=(?:true|false)|PrunePropagationPolicy=(?:foreground|background))$/;

/** What the forecast leaves out of these options, to follow the name of the object that has them. */
export function syncOptionsCaveat(options: readonly string[]): string | false {
  const unread = options.filter((option) => !READ.has(option) && !INERT.test(option));
  return unread.length > 0 && `has the sync option ${unread.join(' and ')}, which Fieldgate does not follow`;
}
