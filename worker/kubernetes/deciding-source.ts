import type { ServerInfo } from '../../shared/apiserver/schema/server.ts';
import type { Caller } from '../access/caller.ts';
import { CatalogSource } from '../routes/catalog-source.ts';
import type { CatalogClient } from '../store/catalog-client.ts';
import { keptServer } from '../store/defined-types.ts';

/** What a dry run's admission reads, as far as the caller may see it. */
export class DecidingSource extends CatalogSource {
  constructor(
    private readonly catalog: CatalogClient,
    caller: Caller,
  ) {
    super(catalog, caller);
  }

  /** Without custom kinds, which would take a pass over all CRDs. Admission asks for the few that it meets. */
  override server(): Promise<ServerInfo | undefined> {
    return keptServer(this.catalog);
  }
}
