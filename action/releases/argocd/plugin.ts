import { join } from 'node:path';
import { isThisRepository } from '../../../shared/release/origin.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { pluginVariables } from '../../../shared/tools/argocd/plugin.ts';
import { type JsonObject, objectIn, stringIn } from '../../../shared/value/json.ts';
import type { CommandRule } from '../../render/command/command.ts';
import type { Render } from '../../render/renderer.ts';
import { commandRender } from '../command.ts';
import { addressOf, type SourceContext } from './source-context.ts';

/** The first of the `renderers` that fits a source. Its paths also find a plug-in that Argo CD chooses by discovery. */
export function commandFor(source: JsonObject, path: string, context: SourceContext): CommandRule | undefined {
  const { config, home, tree, origin } = context;
  const name = stringIn(source, 'plugin', 'name');
  return config.renderers.find(({ plugin, paths }) => {
    if (paths.patterns.length === 0) return plugin === name;
    const isOwn = tree === home.tree || isThisRepository(origin, addressOf(source));
    return (
      isOwn && paths.covers(join(home.root, path, '.').replace(/\/$/, '')) && (!plugin || !name || plugin === name)
    );
  });
}

export function readConfiguredPlugin(
  rule: CommandRule,
  source: JsonObject,
  folder: string,
  context: SourceContext,
): Render {
  const { root, tree, home, inputs, application, environment } = context;
  const isHome = tree === home.tree;
  const place = { root, folder, release: `${context.cluster} ${application.instance} ${isHome}`, mayBeEmpty: true };
  const render = commandRender(isHome ? rule : { ...rule, inputs: undefined }, place, inputs, context);
  return async () => {
    const output = await render(tree, await context.target(), (ofCluster) =>
      pluginVariables(objectIn(source, 'plugin'), { ...environment, ...ofCluster }),
    );
    // The real plug-in may put a vault's values anywhere.
    return { ...renderingOf([output]), takesSecretValues: true };
  };
}
