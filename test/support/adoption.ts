/** Hot-fixes in a cluster that is read from a dump, and what `adopt` makes of them. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { adopt } from '../../action/commands/adopt.ts';
import { scratchFolder } from './cli.ts';
import { INSTALLED, shop } from './gitops-shop.ts';
import type { World } from './world.ts';

export const WEB = `# The shop front.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: nginx:1.25  # pinned
`;

export function dumpOf(world: World, declaring: object[]) {
  const live = join(scratchFolder(), 'live.json');
  const managedFields = [{ manager: 'installer', operation: 'Update', fieldsType: 'FieldsV1', fieldsV1: {} }];
  const others = [...INSTALLED, ...declaring].map((each: any) => ({
    ...each,
    metadata: { ...each.metadata, managedFields },
  }));
  writeFileSync(
    live,
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...others, ...world.objects.values()] }),
  );
  return live;
}

/** Gives the changed lines by file, and the reason for each field that is left. */
export async function adopting(files: Record<string, any>, world: World, declaring: object[], names: string[] = []) {
  const repository = shop(files, {});
  const options = { cwd: repository.folder, paths: [], live: dumpOf(world, declaring), complete: true };
  const { left } = await adopt(names, options);
  const changed = repository.git('diff', '--name-only').split('\n').filter(Boolean);
  const linesOf = (file: string) => repository.git('diff', '-U0', '--', file).match(/^[-+](?![-+]{2}).*/gm);
  return {
    edits: Object.fromEntries(changed.map((file) => [file, linesOf(file)])),
    left: left.map(({ object, path, reason }) => `${object.name} ${path}: ${reason}`),
  };
}
