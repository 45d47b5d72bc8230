import type { Context } from 'hono';
import type { Caller } from './access/caller.ts';
import type { Control } from './access/control.ts';
import type { AuditNote } from './http/audit.ts';

/** The bindings and settings of wrangler.toml. */
export interface Env {
  readonly CONTROL: DurableObjectNamespace<Control>;
  readonly CATALOG: DurableObjectNamespace;
  readonly RESOURCE: DurableObjectNamespace;
  /** Without it, the Worker refuses every request. */
  readonly FIELDGATE_ADMIN_TOKEN?: string;
  /** Requests a minute for each caller. */
  readonly FIELDGATE_RATE_LIMIT?: string | number;
  /** How old a sync may be, where a request does not say. */
  readonly FIELDGATE_STALE_AFTER_SECONDS?: string | number;
  /** How many Resources one isolate keeps awake before it makes writes wait. */
  readonly FIELDGATE_AWAKE_OBJECTS?: string | number;
  readonly FIELDGATE_OIDC_ISSUER?: string;
  /** The default is the Worker's own origin, as the request spells it. */
  readonly FIELDGATE_OIDC_AUDIENCE?: string;
}

export interface AppEnv {
  Bindings: Env;
  Variables: { caller: Caller; audit: AuditNote | undefined; warnings: readonly string[] | undefined };
}

export type AppContext = Context<AppEnv>;
