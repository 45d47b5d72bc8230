import { loadOf } from '../../../shared/cluster/node-load.ts';
import { canonicalJson } from '../../../shared/value/json-text.ts';
import { listIn } from '../../../shared/value/json.ts';
import type { ServedKind } from '../../cluster/kube/discovery.ts';
import { KubeRefusal, tolerating } from '../../cluster/kube/kube-api.ts';
import { Occupants } from '../../cluster/kube/occupants.ts';
import type { Link } from './scope-sync.ts';

/** The same totals are sent again this often, so that they do not go stale. */
const RENEWAL_MS = 300_000;

/** Keeps a mirror's record of what the Pods on each Node request. It sends at most once a round, and never a Pod. */
export class LoadSync {
  /** Set while a watch keeps them current. */
  #followed: Occupants | undefined;
  #sent = { text: '', at: -Infinity };

  constructor(
    private readonly link: Link,
    private readonly say: (text: string) => void,
  ) {}

  async record(pods: ServedKind): Promise<void> {
    const occupants = this.#followed ?? (await this.#list(pods));
    if (!occupants) return;
    const load = loadOf(occupants.all);
    const text = canonicalJson({ ...load });
    if (text === this.#sent.text && performance.now() - this.#sent.at < RENEWAL_MS) return;
    const refusal = await this.link.mirror.recordLoad(load);
    if (refusal !== undefined) this.say(`the mirror does not learn of the Nodes' free room: ${refusal}`);
    this.#sent = { text, at: performance.now() };
  }

  async #list(pods: ServedKind): Promise<Occupants | undefined> {
    const { api, signal } = this.link;
    try {
      const nodes = await tolerating(api.get('/api/v1/nodes', { query: { limit: '1' }, signal }), 403);
      if (listIn(nodes, 'items').length === 0) return undefined;
      const occupants = await Occupants.list(api, pods, signal);
      // Only a watch has a signal. When it loses the Pods, its next round lists them again.
      if (signal) {
        this.#followed = occupants;
        occupants.follow(signal).catch(() => (this.#followed = undefined));
      }
      return occupants;
    } catch (error) {
      if (!(error instanceof KubeRefusal)) throw error;
      this.say(`cannot list Pods, so the Nodes' free room is not checked: ${error.message}`);
      return undefined;
    }
  }
}
