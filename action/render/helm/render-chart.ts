import { join } from 'node:path';
import type { Rendering } from '../../../shared/release/release.ts';
import type { RenderContext } from '../renderer.ts';
import { inSandbox } from '../sandbox.ts';
import { CHART_FILE } from './chart.ts';
import { PreparedChart } from './prepared-chart.ts';
import { renderRelease } from './render-release.ts';
import { renderTemplate } from './render-template.ts';
import { renderedChart } from './rendered-chart.ts';
import type { ChartRequest } from './request.ts';

/** Renders a chart with the real Helm. Throws CannotRender for what is out of reach, and ManifestError for a refusal. */
export function renderChart(given: ChartRequest, context: RenderContext): Promise<Rendering> {
  const { chart, mode } = given;
  const request = 'folder' in chart ? { ...given, file: join(chart.folder, CHART_FILE) } : given;
  return inSandbox(context.tree, request.file, async (sandbox) => {
    const prepared = await PreparedChart.prepare(request, context, sandbox);
    const charts = [renderedChart(prepared)];
    if (mode.type === 'template') return { ...(await renderTemplate(prepared, mode)), charts };
    const release = context.live && (await renderRelease(prepared, mode, context.live));
    const otherwise = mode.otherwise ?? { type: 'template', skipTests: true, isGuess: true };
    return { ...(release ?? (await renderTemplate(prepared, otherwise))), charts };
  });
}
