import { OutlinedDump } from '../../action/cluster/live/dump-outlines.ts';
import { Snapshot, type SnapshotOptions } from '../../shared/release/live/snapshot.ts';
import { listOf } from './commands.ts';

/** The objects as sync reads them from a file: in a List or, if `isBare`, one after another. */
export function largeDump(objects: object[], { isBare, ...options }: SnapshotOptions & { isBare: boolean }) {
  const text =
    isBare && objects.length > 0 ? objects.map((each) => JSON.stringify(each)).join('\n') : listOf(...objects);
  const source = new OutlinedDump(Buffer.from(text));
  return { source, snapshot: new Snapshot(source.dump.objects, { ...options, bare: source.dump.bare }) };
}
