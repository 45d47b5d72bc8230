import type { ApiStructure, ServerInfo } from '../apiserver/schema/server.ts';
import type { Mark } from './sync.ts';

/** The body of `PUT /server`. Send it without `structures` first, and then with those that the answer wants. */
export interface ServerRecord {
  /** Best without custom kinds, which the mirror takes from its CRDs. */
  readonly server: ServerInfo;
  readonly structures?: readonly ApiStructure[];
  readonly mark?: Mark;
  readonly clusterUid?: string;
}

export interface ServerReceipt {
  /** The API versions that have an `openApiHash`, and whose structure the mirror lacks for that hash. */
  readonly wanted: readonly string[];
}

/** The answer of `GET /server`. A mirror that no sync has told of its server has none. */
export interface ServerAnswer {
  readonly server?: ServerInfo;
  readonly structures: readonly ApiStructure[];
}
