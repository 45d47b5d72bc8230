import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';

/** A chart that cannot be rendered fails alone. `isLenient`: it is not the change's to answer for. */
export function failedChart(error: unknown, isLenient = false): Rendering {
  if (error instanceof CannotRun) return { manifests: [], failure: { outcome: 'unknown', reason: error.message } };
  if (!(error instanceof ManifestError)) throw error;
  const outcome = isLenient || error instanceof CannotRender ? 'unknown' : 'invalid';
  return { manifests: [], failure: { outcome, reason: error.problem, file: error.file, line: error.line } };
}
