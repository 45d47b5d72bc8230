import { randomBytes } from 'node:crypto';
import type { Grant } from '../../shared/protocol/access.ts';
import { Api } from './api.ts';
import { ADMIN_TOKEN, type TestWorker } from './worker.ts';

/** All tests of a file share one Worker, and documents have no cluster to keep them apart. */
export const newName = () => `d-${randomBytes(5).toString('hex')}`;

export const app = (name: string, spec: unknown) => ({ kind: 'App', metadata: { name }, spec });
export const database = (name: string, spec: unknown) => ({ kind: 'Database', metadata: { name }, spec });
export const stack = (name: string, apps: unknown[], databases: unknown[] = []) => ({
  kind: 'Stack',
  metadata: { name },
  spec: { apps, databases },
});

export const ownership = (document: any) =>
  Object.fromEntries(document.metadata.managedFields.map(({ manager, fields }: any) => [manager, fields]));

/** One caller of `/api/v2`. */
export class Documents extends Api {
  constructor(worker: TestWorker, token: string | null = ADMIN_TOKEN) {
    super(worker, token, '/api/v2');
  }

  apply(name: string, manager: string, spec: unknown, query = '') {
    return this.send('PATCH', `/apps/${name}?fieldManager=${manager}${query && `&${query}`}`, app(name, spec));
  }

  app(name: string) {
    return this.ok('GET', `/apps/${name}`);
  }

  async holding(grant: Partial<Grant>) {
    return new Documents(this.worker, (await this.granted(grant)).token);
  }
}
