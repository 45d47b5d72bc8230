import { join } from 'node:path';
import type { Rendering } from '../../../shared/release/release.ts';
import { inSandbox } from '../sandbox.ts';
import { CHART_FILE } from './chart.ts';
import { renderRelease } from './render-release.ts';
import { renderTemplate } from './render-template.ts';
import type { ChartContext, ChartRequest } from './request.ts';
import { Workbench } from './workbench.ts';

/** Renders a chart with the real Helm. Throws CannotRender for what is out of reach, and ManifestError for a refusal. */
export function renderChart(given: ChartRequest, context: ChartContext): Promise<Rendering> {
  const { chart, mode } = given;
  const request = 'folder' in chart ? { ...given, file: join(chart.folder, CHART_FILE) } : given;
  return inSandbox(context.tree, request.file, async (sandbox) => {
    const bench = await Workbench.prepare(request, context, sandbox);
    if (mode.type === 'template') return renderTemplate(bench, mode);
    const release = context.live && (await renderRelease(bench, mode, context.live));
    return release ?? renderTemplate(bench, mode.otherwise ?? { type: 'template', skipTests: true, isGuess: true });
  });
}
