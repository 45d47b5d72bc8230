import type { HotFixPatch } from '../../shared/print/markdown-patch.ts';
import type { Report } from '../../shared/release/report/report.ts';
import type { CheckOptions } from '../commands/check.ts';
import { log } from './step-output.ts';

/** The patch that keeps what a pull request would overwrite. It is only advice, so no failure here changes the verdict. */
export async function hotFixPatch(report: Report, options: CheckOptions): Promise<HotFixPatch | undefined> {
  if (report.summary.overwrites === 0) return undefined;
  try {
    const { adoptionOfOverwrites } = await import('../commands/adopt.ts');
    const { patchOf } = await import('../commands/adopt/patch.ts');
    const adoption = await adoptionOfOverwrites(report, options);
    const text = adoption && patchOf(adoption);
    return text ? { text, fields: adoption.adopted.length } : undefined;
  } catch (error) {
    log(`no patch for the hot-fix could be made: ${(error as Error).message}`);
    return undefined;
  }
}
