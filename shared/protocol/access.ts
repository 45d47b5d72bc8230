export const ABILITIES = ['read', 'sync', 'write', 'secrets', 'admin'] as const;
export type Ability = (typeof ABILITIES)[number];

/** What a token or a trust rule allows. In every pattern, `*` stands for any run of characters. */
export interface Grant {
  readonly abilities: readonly Ability[];
  /** Patterns over cluster names. */
  readonly clusters: readonly string[];
  /** Patterns over objects: `KIND`, `KIND:NAME` or `KIND:NAMESPACE/NAME`. */
  readonly objects: readonly string[];
  /** Objects that stay out of reach although `objects` matches them. */
  readonly exclude: readonly string[];
}

/** A token as `GET /tokens` lists it. Its text is shown once, when it is made. */
export interface TokenRecord extends Grant {
  readonly name: string;
  readonly createdAt: string;
  readonly expiresAt?: string;
}

/** Gives its grant to the GitHub workflows that meet every condition. An absent condition is met by any run. */
export interface TrustRule extends Grant {
  readonly name: string;
  readonly repositoryId: string;
  readonly refs?: readonly string[];
  readonly events?: readonly string[];
  readonly environments?: readonly string[];
}

/** The answer of `GET /whoami`. */
export interface Identity {
  /** `admin`, `token:NAME`, or `github:OWNER/REPOSITORY`. */
  readonly name: string;
  /** Each lists the abilities that it implies, too. */
  readonly grants: readonly Grant[];
  readonly expiresAt?: string;
}

/** The answer of `GET /clusters`. */
export interface ClusterList {
  /** There are more, on which the caller has no ability. */
  readonly hidesSome?: boolean;
  readonly clusters: readonly { readonly name: string }[];
}
