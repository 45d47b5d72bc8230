import { fieldsToCede, withoutCeded } from '../release/ceding.ts';
import type { Profile } from './deployer.ts';

export const DEFAULT_MANAGER = 'fieldgate';

/** `fieldgate apply`: a server-side apply that is retried once without the fields that are ceded. */
export const fieldgate: Profile = ({ options, type, ref }) => ({
  name: 'fieldgate',
  manager: options.fieldManager ?? DEFAULT_MANAGER,
  serverSide: true,
  advice: { force: 'apply with --force-conflicts', leave: 'add a cede rule for it to .fieldgate.yaml' },
  deploy(client, manifest) {
    const { cede = [], forceConflicts = false } = options;
    const conflicts = client.tryApply(manifest);
    if (conflicts.length === 0) return;
    const ceded = fieldsToCede(cede, ref, conflicts, forceConflicts);
    client.ceded = conflicts.filter(({ path }) => ceded?.has(path));
    client.apply(ceded ? withoutCeded(manifest, ceded, type.schema) : manifest, forceConflicts);
  },
});
