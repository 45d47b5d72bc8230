import type { JsonObject } from '../value/json.ts';
import type { Failure } from './report/gate.ts';

export const DEPLOYERS = ['auto', 'ssa', 'kubectl', 'kubectl-client', 'helm', 'argocd', 'flux', 'fieldgate'] as const;
export type DeployerName = (typeof DEPLOYERS)[number];

export interface PlanOptions {
  /** The default is `auto`. */
  readonly deployer?: DeployerName;
  /** Replaces the deployer's own manager name. */
  readonly fieldManager?: string;
  readonly forceConflicts?: boolean;
  /** For manifests that name none, and a Helm release's own. The default is `default`. */
  readonly namespace?: string;
  /** The name of the Helm release, Argo CD Application, Flux Kustomization or HelmRelease. Left out, it is not checked. */
  readonly release?: string;
  /** Whether Helm, Argo CD or Flux's helm-controller applies server-side. Left out, the live object tells. */
  readonly serverSide?: boolean;
  /** Whether an object that leaves git is deleted. The default is yes for Helm, Argo CD and Flux. */
  readonly prune?: boolean;
  /** Whether Helm or Flux's helm-controller adopts objects of no release, or of another. Only Flux does by default. */
  readonly takeOwnership?: boolean;
  /** Whether the deployer creates the release's Namespace, as Helm does with `--create-namespace`. */
  readonly createNamespace?: boolean;
  /** Who deploys. Left out, RBAC is not checked. */
  readonly identity?: Identity;
  /** The change leaves the release alone, but its commit deploys it again. Only what that loses is held against it. */
  readonly isSetOff?: boolean;
  /** Its controller reports that deploying it fails, and the change leaves its settings alone. */
  readonly isFailing?: boolean;
  readonly argocd?: ArgoCdOptions;
  readonly flux?: FluxOptions;
  readonly cede?: readonly CedeRule[];
  readonly ignore?: readonly IgnoreRule[];
  readonly madeLater?: readonly MadeLaterRule[];
}

/** Objects that no manifest holds, and that something makes in time. */
export interface MadeLaterRule extends ObjectPattern {
  /** One is made for each object of this kind, in its namespace. In `name`, `{spec.secretName}` stands for its field. */
  readonly by?: { readonly group: string; readonly kind: string };
}

/** A user's name, such as `system:serviceaccount:ci:deployer`, and the groups that its login gives it. */
export type Identity = string | { readonly user: string; readonly groups?: readonly string[] };

/** Settings of the Application. */
export interface ArgoCdOptions {
  /** As Argo CD spells them, such as `ServerSideApply=true`, `Replace=true` or `RespectIgnoreDifferences=true`. */
  readonly syncOptions?: readonly string[];
  readonly ignoreDifferences?: readonly IgnoreDifference[];
  /** The label that tracks resources, if not `app.kubernetes.io/instance`. */
  readonly trackingLabel?: string;
  /** Whose fields the move to server-side apply takes over, if not `kubectl-client-side-apply`. */
  readonly migrationManager?: string;
  /** How the Application marks its objects. Left out, the marks keep their live values. */
  readonly tracking?: {
    readonly instance: string;
    /** Left out, the live object tells. */
    readonly method?: TrackingMethod;
    readonly installationId?: string;
  };
  readonly project?: ArgoCdProject;
  /** It has `sources`, and so no one commit. */
  readonly hasSources?: boolean;
  /** The Application itself is deleted, which has other rules than pruning. */
  readonly isDeleted?: boolean;
  /** The Application may be deleted with its objects and made again, as when it moves to another parent. */
  readonly isRemade?: boolean;
  /** The release is an ApplicationSet, and its objects are the Applications that it generates. */
  readonly isSet?: boolean;
  /** Of a set: the keys that keep their live values. */
  readonly preserved?: { readonly annotations: readonly string[]; readonly labels: readonly string[] };
}

export type TrackingMethod = 'annotation' | 'label' | 'annotation+label';

/** An AppProject, and the cluster that its rules are held against. */
export interface ArgoCdProject {
  readonly name: string;
  readonly spec: JsonObject;
  readonly cluster: { readonly name?: string; readonly server?: string };
}

export interface IgnoreDifference extends ObjectPattern {
  readonly jsonPointers?: readonly string[];
  readonly jqPathExpressions?: readonly string[];
  /** Fields as reports spell them. */
  readonly paths?: readonly PathPattern[];
  readonly managedFieldsManagers?: readonly string[];
}

/** Settings of the Kustomization or HelmRelease, and of its controller. */
export interface FluxOptions {
  /** Left out, the live object tells; for a new object it is `kustomize`. `operator` is the Flux Operator. */
  readonly controller?: 'kustomize' | 'helm' | 'operator';
  /** The namespace of the Kustomization or HelmRelease. Given, the manifests hold its labels and `commonMetadata` already. */
  readonly namespace?: string;
  /** Of a HelmRelease: the name of its Helm release. */
  readonly releaseName?: string;
  /** The Helm release is uninstalled first, because it, its namespace, its chart or its HelmRelease gets another name. */
  readonly reinstalls?: boolean;
  /** The Kustomizations that the change deletes with their objects, as it makes this one. */
  readonly succeeds?: readonly { readonly namespace: string; readonly name: string }[];
  /** `spec.upgrade.force`: a client-side upgrade replaces each object. */
  readonly replaces?: boolean;
  /** The policy Create is a forced apply in a server-side release, and so rewrites live CRDs. */
  readonly appliesOverCrds?: boolean;
  /** The kinds that are applied in a stage before the other objects, each as `group/Kind`. */
  readonly earlyKinds?: readonly string[];
  /** `spec.force`: an object whose change is refused is deleted and created again. */
  readonly force?: boolean;
  /** A ResourceSet's steps are applied one by one, so no dry run covers them all. */
  readonly hasSteps?: boolean;
  /** The controller's `--override-manager` names. */
  readonly overrideManagers?: readonly string[];
  readonly commonMetadata?: {
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  /** Whether this Flux has `spec.ignore`, which came with 2.9. */
  readonly hasIgnore?: boolean;
  /** `spec.ignore`: fields that keep their live values. */
  readonly ignore?: readonly FluxIgnoreRule[];
}

export interface FluxIgnoreRule extends ObjectPattern {
  readonly jsonPointers: readonly string[];
  /** As Flux spells it, with regular expressions and selectors. */
  readonly target?: JsonObject;
}

/** Matches the objects that fit every part that is given. In each, `*` stands for any text. */
export interface ObjectPattern {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/**
 * A path as reports spell it, which also matches all below it. `*` stands for any text within one step, and the
 * leading dot and the quotes may be left out: `spec.template.spec.containers[*].resources`.
 */
export type PathPattern = string;

/** Fields that are sent on creation and afterwards belong to another manager. */
export interface CedeRule extends ObjectPattern {
  readonly paths: readonly PathPattern[];
  /** May hold `*`. */
  readonly manager: string;
}

/** Hides the findings that fit every part that is given. */
export interface IgnoreRule extends ObjectPattern {
  /** Left out: conflicts, overwrites, drift and warnings. The others are hidden only by naming them. */
  readonly findings?: readonly Failure[];
  readonly paths?: readonly PathPattern[];
  /** May hold `*`. */
  readonly manager?: string;
  /** Warning codes. */
  readonly codes?: readonly string[];
  readonly reason: string;
  /** `YYYY-MM-DD`: the last day, in UTC, on which the rule holds. */
  readonly expires?: string;
}
