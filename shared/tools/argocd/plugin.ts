import { type Json, type JsonObject, objectIn, stringIn, stringsIn } from '../../value/json.ts';
import { textEntriesIn, yamlOrNull } from './fields.ts';
import { type BuildOptions, parseBuildOptions } from './installation.ts';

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
  return options?.others.length === 0 ? options : undefined;
}

function definitionIn(text: string): Json {
  return text.includes('ConfigManagementPlugin') ? yamlOrNull(text) : null;
}

function nameOf(definition: Json): string {
  return [stringIn(definition, 'metadata', 'name'), stringIn(definition, 'spec', 'version')].filter(Boolean).join('-');
}
