import type { CheckFinding, RehearsedChange } from './check.ts';
import { Cascade } from './loss/cascade.ts';
import { contentsLost } from './loss/contents.ts';
import { fieldsLost } from './loss/dropped-fields.ts';
import { volumesLost } from './loss/volumes.ts';

/** Warns on each object whose deployment destroys what git cannot bring back. */
export async function checkDataLoss(change: RehearsedChange): Promise<CheckFinding[]> {
  const cascade = await Cascade.of(change);
  return (await Promise.all([volumesLost, contentsLost, fieldsLost].map((lost) => lost(cascade, change)))).flat();
}
