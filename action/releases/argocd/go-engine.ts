import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { OutOfReach } from '../../../shared/tools/argocd/fields.ts';
import { templateChart, type TemplateDialect, templateProblem } from '../../../shared/tools/argocd/go-template.ts';
import type { GoEngine } from '../../../shared/tools/argocd/templates.ts';
import { inSandbox, writeWithFolders } from '../../render/sandbox.ts';
import type { ControllerContext } from '../controller.ts';

/** Runs Go templates in Helm, all rows in one call. */
export function goEngine(
  { root, tree }: Pick<ControllerContext, 'root' | 'tree'>,
  dialect?: TemplateDialect,
): GoEngine {
  return (texts, rows, isStrict) =>
    inSandbox(tree, root, async (sandbox) => {
      for (const [name, text] of Object.entries(templateChart(texts, rows, isStrict, dialect)))
        writeWithFolders(sandbox.scratch('chart', name), text);
      const result = await sandbox.run('helm', ['template', sandbox.scratch('chart')]);
      if (!result) throw new OutOfReach('its Go templates need helm, which is not installed');
      if (result.status !== 0) throw new ManifestError(templateProblem(result.stderr, dialect));
      const lines = result.stdout.match(/(?<=^- )\[.*\]$/gm) ?? [];
      return lines.map((line) => (JSON.parse(line) as string[]).map((text) => Buffer.from(text, 'base64').toString()));
    });
}
