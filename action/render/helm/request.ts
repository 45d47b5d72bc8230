import type { Manifest, UnknownValue } from '../../../shared/release/manifest/manifest.ts';
import type { JsonObject } from '../../../shared/value/json.ts';

/** One render of one chart. */
export interface ChartRequest {
  readonly chart: LocalChart | RemoteChart;
  readonly name: string;
  readonly namespace: string;
  /** In rising precedence, except that Helm puts every `set` above all files and inline values. */
  readonly values?: readonly Values[];
  /** Merged in order, these replace the chart's values.yaml. */
  readonly defaults?: readonly ValuesFile[];
  /** Replaces the version in Chart.yaml. */
  readonly version?: string;
  readonly mode: TemplateMode | ReleaseMode;
  /** Replaces the cluster's version. */
  readonly kubeVersion?: string;
  /** Beyond those of the cluster: `group/version` or `group/version/Kind`. */
  readonly apiVersions?: readonly string[];
  readonly skipSchemaValidation?: boolean;
  /** Gets a render's objects and hooks, but not the `crds` folder. It may be called for several renders. */
  readonly postRender?: (manifests: readonly Manifest[]) => Promise<readonly Manifest[]>;
  /** The path in the tree that is named for objects and errors which have no file of their own. */
  readonly file?: string;
}

export interface LocalChart {
  readonly folder: string;
}

export interface RemoteChart {
  /** A chart repository's URL, or `oci://` and a path in a registry. */
  readonly repository: string;
  /** Left out, the `oci://` address is the chart's own. */
  readonly name?: string;
  /** A version or a range, or any tag of a registry. The default is the newest stable version. */
  readonly version?: string;
  /** `version` is a registry's tag, even if it reads as a range, as `1.2` does. */
  readonly isTag?: boolean;
  /** Of a registry's manifest. It wins over `version`. */
  readonly digest?: string;
  /** A registry on loopback is always read so. */
  readonly plainHttp?: boolean;
}

export type Values = ValuesFile | InlineValues | Parameter;

/** `file` is a path in the tree, and `chartFile` one below the chart's top. */
export type ValuesFile = ({ readonly file: string } | { readonly chartFile: string }) & {
  readonly isOptional?: boolean;
};

export interface InlineValues {
  /** An object, or YAML. */
  readonly inline: JsonObject | string;
  /** Where `inline` holds stand-ins: the same with other stand-ins. What then differs cannot be known, for that reason. */
  readonly otherwise?: { readonly inline: JsonObject | string } & Pick<UnknownValue, 'reason' | 'from'>;
}

/** `set` and `setString` are `name=value` as on Helm's command line. `setFile` is a name that gets the text of `from`. */
export type Parameter =
  { readonly set: string } | { readonly setString: string } | { readonly setFile: string; readonly from: ValuesFile };

/** `helm template`, as Argo CD runs it: never an upgrade, and `lookup` finds nothing. Hooks are left in. */
export interface TemplateMode {
  readonly type: 'template';
  readonly skipCrds?: boolean;
  readonly skipTests?: boolean;
  /** It may really be an upgrade. What would then differ is marked as unknown, and `crds` only defines kinds. */
  readonly isGuess?: boolean;
}

/** An installation or an upgrade, whichever the release's record calls for. */
export interface ReleaseMode {
  readonly type: 'release';
  /** Flux's helm-controller never reuses the last values, and clears a release that is stuck. */
  readonly by: 'helm' | 'controller';
  /** Where the records are, if not in the release's namespace. */
  readonly storageNamespace?: string;
  /** The defaults are `Create` and `Skip`. */
  readonly crds?: { readonly install?: CrdsPolicy; readonly upgrade?: CrdsPolicy };
  /** Other kinds in the `crds` folder are passed over. */
  readonly takesOnlyCrds?: boolean;
  /** The deployer's Helm parses each template's output for a post-renderer, as Helm 4 does. `isSorted`: it first sorts them by kind. */
  readonly parsesTemplates?: { readonly ofHooks: boolean; readonly isSorted: boolean };
  readonly disableHooks?: { readonly install?: boolean; readonly upgrade?: boolean };
  /** The last revision, or 0 for none, if the caller knows. It counts where the record cannot be read. */
  readonly lastRevision?: number;
  /** Renders the revision that is deployed instead of the next, as for the base of a change. */
  readonly isDeployed?: boolean;
  /** The name and namespace may not be the real ones, so the lack of a record proves nothing. */
  readonly isNameGuessed?: boolean;
  /** For a chart that may be deployed by other means: how it is rendered if the cluster shows no such release. */
  readonly otherwise?: TemplateMode;
}

export type CrdsPolicy = 'Skip' | 'Create' | 'CreateReplace';
