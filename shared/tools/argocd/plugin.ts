import { type Json, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { textEntriesIn, yamlOrNull } from './fields.ts';
import { type BuildOptions, parseBuildOptions } from './installation.ts';
import { expanderOf, type Variables } from './source.ts';

/** With these, ksops runs. */
const KUSTOMIZE_PLUGINS = /^--enable[-_](?:alpha[-_]plugins|exec)$/;

/** The flags of the plug-in of this name, if these ConfigMaps define it and all that it does is run `kustomize build`. */
export function kustomizePlugin(name: string, configMaps: readonly JsonObject[]): BuildOptions | undefined {
  const definitions = configMaps.flatMap((each) => textEntriesIn(each, 'data')).map(([, text]) => definitionIn(text));
  const spec = objectIn(
    definitions.find((each) => nameOf(each) === name),
    'spec',
  );
  if (!spec || spec.init) return undefined;
  const words = [...stringsIn(spec, 'generate', 'command'), ...stringsIn(spec, 'generate', 'args')];
  const command = words.join(' ').replace(/^(?:\/bin\/)?(?:ba)?sh -c /, '');
  const [, flags] = /^\s*kustomize build((?: [\w =.-]*)?)\s*$/.exec(command) ?? [];
  const options = flags === undefined ? undefined : parseBuildOptions(flags.replace(/ \.(?= |$)/, ''));
  return options?.others.every((flag) => KUSTOMIZE_PLUGINS.test(flag)) ? options : undefined;
}

/** All that a plug-in's command finds in its environment. An empty variable is not set. */
export function pluginVariables(plugin: JsonObject | undefined, given: Variables): Variables {
  const expand = expanderOf(given);
  const parameters = objectsIn(plugin, 'parameters');
  const spelled = (name: string): string => name.toUpperCase().replace(/\W/gu, '_');
  const entries: (readonly [string, string])[] = [
    ...Object.entries(given),
    ...objectsIn(plugin, 'env').map(
      (each) => [`ARGOCD_ENV_${stringIn(each, 'name') ?? ''}`, expand(stringIn(each, 'value') ?? '')] as const,
    ),
    ['ARGOCD_APP_PARAMETERS', plugin ? canonicalJson(parameters.length > 0 ? parameters : null) : ''],
    ...parameters.flatMap((each) => {
      const name = `PARAM_${spelled(stringIn(each, 'name') ?? '')}`;
      const parts = [...textEntriesIn(each, 'map'), ...Object.entries(stringsIn(each, 'array'))];
      return [
        [name, stringIn(each, 'string') ?? ''] as const,
        ...parts.map(([key, value]) => [`${name}_${spelled(key)}`, value] as const),
      ];
    }),
  ];
  return Object.fromEntries(entries.filter(([, value]) => value !== ''));
}

function definitionIn(text: string): Json {
  return text.includes('ConfigManagementPlugin') ? yamlOrNull(text) : null;
}

function nameOf(definition: Json): string {
  return [stringIn(definition, 'metadata', 'name'), stringIn(definition, 'spec', 'version')].filter(Boolean).join('-');
}
