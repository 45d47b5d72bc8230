import { dirname, isAbsolute, resolve } from 'node:path';
import { isObject, type Json } from '../../../shared/value/json.ts';
import { goesAboveTop } from '../../system/files/path-pattern.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { RemoteChart } from '../helm/request.ts';
import { stringsAt, valuesAt } from '../tool-file.ts';

/** One entry of `helmCharts`. */
export interface InflatedChart {
  /** The file that names it. */
  readonly file: string;
  /** Where Kustomize looks for the chart before it fetches it. */
  readonly folder: string;
  readonly remote?: RemoteChart;
  /** As the kustomization spells them. */
  readonly valuesFiles: readonly string[];
}

export function inflatedCharts(kustomization: Json, file: string, tree: Tree): InflatedChart[] {
  const [home = 'charts'] = stringsAt(kustomization, 'helmglobals', 'charthome').filter(Boolean);
  return valuesAt(kustomization, 'helmcharts')
    .filter(isObject)
    .map((entry) => {
      const text = (key: string): string | undefined =>
        valuesAt(entry, key).flatMap((value) => (value && typeof value !== 'object' ? String(value) : []))[0];
      const [name = '', version, repository] = [text('name'), text('version'), text('repo')];
      const folder = resolve(file, '..', home, version && repository ? `${name}-${version}` : '', name);
      const isPlain = stringsAt(entry, 'name').length === 1 && !`${name} ${version}`.includes('..');
      if (!isPlain || isAbsolute(home) || goesAboveTop(dirname(file), home) || !tree.mayReach(file, folder)) {
        throw tree.error(file, 'a chart in helmCharts has no valid name, or is outside the repository');
      }
      const valuesFiles = [...stringsAt(entry, 'valuesfile'), ...stringsAt(entry, 'additionalvaluesfiles')].filter(
        Boolean,
      );
      return {
        file,
        folder,
        valuesFiles,
        remote: repository ? { repository, name, version, digest: text('digest') } : undefined,
      };
    });
}
