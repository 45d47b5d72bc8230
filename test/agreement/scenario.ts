import type { Verb } from '../../shared/apiserver/meta/write-request.ts';

export type Write = Verb & { manager: string; subresource?: 'status' | 'scale'; apiVersion?: string };

/** The life of one object. A `define` step installs or changes its CRD. Bodies leave out type and name. */
export interface Scenario {
  name: string;
  apiVersion: string;
  kind: string;
  steps: (Write | { define: any })[];
}

export const apply = (manager: string, body: any): Write => ({ verb: 'apply', manager, body, force: false });
export const force = (manager: string, body: any): Write => ({ verb: 'apply', manager, body, force: true });
export const create = (manager: string, body: any): Write => ({ verb: 'create', manager, body });
export const replace = (manager: string, body: any): Write => ({ verb: 'replace', manager, body });
export const remove = (options?: any): Write => ({ verb: 'delete', manager: 'remover', body: options });
export const merge = (manager: string, body: any): Write => ({ verb: 'patch', patchType: 'merge', manager, body });
export const strategic = (body: any): Write => ({ verb: 'patch', patchType: 'strategic', manager: 'patcher', body });
export const json = (...body: any[]): Write => ({ verb: 'patch', patchType: 'json', manager: 'patcher', body });
export const scale = (manager: string, replicas: any): Write => ({
  ...merge(manager, { spec: { replicas } }),
  subresource: 'scale',
});
export const toStatus = (write: Write): Write => ({ ...write, subresource: 'status' });
