import type { Profile } from './deployer.ts';

/** One plain server-side apply. */
export const ssa: Profile = ({ options }, trace) => ({
  name: 'ssa',
  manager: options.fieldManager ?? trace?.manager ?? 'fieldgate',
  serverSide: true,
  advice: { force: 'apply with force (--force-conflicts)' },
  deploy: (client, manifest) => client.apply(manifest, options.forceConflicts === true),
});
