import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { ManifestError, type ParsedDocuments } from '../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../shared/release/release.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { CannotRender, NotRunHere } from '../system/files/cannot-render.ts';
import type { Tree } from '../system/files/tree.ts';
import { Inputs } from './inputs.ts';
import type { Trust } from './trust.ts';
import { Turns } from './turns.ts';

/** Turns files into manifests. Making one runs and fetches nothing, so that every release can be asked what it reads. */
export interface Renderer {
  /** What it reads of this repository. A change to any of it leads to a render. */
  readonly inputs: Inputs;
  readonly render: Render;
}

/** Throws CannotRender for what is out of reach here, and ManifestError for what the tool would refuse. */
export type Render = () => Promise<Rendering>;

/** What the renders of one run share. */
export interface RenderState {
  readonly trust: Trust;
  /** So that a document which is the same in base and head is parsed once. */
  readonly parsed: ParsedDocuments;
  readonly turns: Turns;
  /** Makes a value when its key is first asked for, and keeps it for the run. */
  readonly once: <T>(key: string, make: () => T) => T;
}

export interface RenderContext extends RenderState {
  readonly tree: Tree;
  /** The cluster that the release goes to, if the tool would ask it anything. */
  readonly live?: LiveSource;
}

export function renderState(trust: Trust): RenderState {
  const kept = new Map<string, unknown>();
  const once = <T>(key: string, make: () => T): T => keptIn(kept, key, make) as T;
  return { trust, parsed: new Map(), turns: new Turns(), once };
}

/** `read` notes the inputs as it finds them. A fault is raised only by the render: one that nobody changed must not stop a check. */
export async function rendererOf(read: (inputs: Inputs) => Promise<Render>): Promise<Renderer> {
  const inputs = new Inputs();
  try {
    return { inputs, render: await read(inputs) };
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    return { inputs, render: () => Promise.reject(error) };
  }
}

/** A release that cannot be rendered fails alone. */
export function failedRendering(error: unknown): Rendering {
  if (error instanceof CannotRun)
    return { manifests: [], failure: { outcome: 'unknown', reason: error.message, didNotRun: true } };
  if (!(error instanceof ManifestError)) throw error;
  const outcome = error instanceof CannotRender ? 'unknown' : 'invalid';
  const untrusted = error instanceof CannotRender ? error.untrusted : undefined;
  const cause = error instanceof NotRunHere ? 'not-run-here' : undefined;
  return {
    manifests: [],
    failure: { outcome, cause, reason: error.problem, file: error.file, line: error.line, untrusted },
  };
}
