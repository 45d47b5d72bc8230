import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';

/** The deployer could render this, but something that it would use is not at hand here. The release is `unknown`. */
export class CannotRender extends ManifestError {
  /** `untrusted`: the address that was not fetched from, if accepting it would help. */
  constructor(
    problem: string,
    file?: string,
    line?: number,
    readonly untrusted?: string,
  ) {
    super(problem, file, line);
  }
}

/** The render needs a configured command, and this run may run none. */
export class NotRunHere extends CannotRender {}
