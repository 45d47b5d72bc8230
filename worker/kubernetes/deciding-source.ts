import type { ServerInfo } from '../../shared/apiserver/schema/server.ts';
import { CatalogSource } from '../routes/catalog-source.ts';
import { keptServer } from '../store/defined-types.ts';

/** What a dry run's admission reads, as far as the caller may see it. */
export class DecidingSource extends CatalogSource {
  /** Without custom kinds, which would take a pass over all CRDs. Admission asks for the few that it meets. */
  override server(): Promise<ServerInfo | undefined> {
    return keptServer(this.catalog);
  }
}
