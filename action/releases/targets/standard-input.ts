import { buffer } from 'node:stream/consumers';
import { decodeText } from '../../../shared/value/text/decode.ts';
import {
  EMPTY,
  ManifestError,
  type ManifestFile,
  NO_MANIFEST,
  readManifests,
} from '../../../shared/release/manifest/read-manifests.ts';
import type { Deployment } from '../../config/config.ts';
import { withVariables } from './read-source.ts';

export const STANDARD_INPUT_NAME = '<stdin>';

/** Input without a manifest is an error, since that is what a renderer leaves in the pipe when it fails. */
export async function readStandardInput(deployment: Deployment): Promise<ManifestFile> {
  const file = STANDARD_INPUT_NAME;
  const text = decodeText(await buffer(process.stdin));
  if (text === undefined) throw new ManifestError('the input is neither UTF-8 nor UTF-16 text', file);
  const read = readManifests(text, { file });
  if (read.skipped === EMPTY || read.skipped === NO_MANIFEST)
    throw new ManifestError('the input holds no manifest', file);
  return withVariables(read, deployment);
}
