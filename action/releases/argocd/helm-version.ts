import { objectOf } from '../../../shared/cluster/cluster.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { objectsIn, stringIn } from '../../../shared/value/json.ts';
import { helmVersion } from '../../render/helm/version.ts';
import type { SourceContext } from './source-context.ts';

/** Argo CD has one Helm, whatever `helm.version` says: 4 from Argo CD 3.5 on, and 3 before. It refuses a name that it does not know. */
export async function checkHelmVersion(written: string | undefined, context: SourceContext): Promise<Unchecked[]> {
  const argo = await argoCdVersion(context);
  const theirs = argo && (argo.major > 3 || (argo.major === 3 && argo.minor >= 5) ? 4 : 3);
  if (written && written !== 'v3' && (written !== 'v4' || theirs === 3))
    throw new ManifestError(`Argo CD does not support the helm.version ${written}`);
  if (!argo) return [];
  const [ours] = await helmVersion(context);
  if (ours === undefined || ours === theirs) return [];
  const message = `Argo CD ${argo.major}.${argo.minor} renders charts with Helm ${theirs}, and the one on the PATH is Helm ${ours}.`;
  return [{ code: 'setting-unmodelled', message }];
}

/** By the repo server's image, or else by the label that Argo CD's chart puts on `argocd-cm`. */
async function argoCdVersion({
  installation: { namespace },
  liveObject,
}: SourceContext): Promise<{ major: number; minor: number } | undefined> {
  const [server, settings] = await Promise.all(
    [
      { group: 'apps', kind: 'Deployment', namespace, name: 'argocd-repo-server' },
      { group: '', kind: 'ConfigMap', namespace, name: 'argocd-cm' },
    ].map(async (ref) => objectOf(await liveObject(ref))),
  );
  const images = objectsIn(server, 'spec', 'template', 'spec', 'containers').map((each) => stringIn(each, 'image'));
  const label = stringIn(settings, 'metadata', 'labels', 'app.kubernetes.io/version') ?? '';
  const [, major, minor] = /\bargocd:v(\d+)\.(\d+)/.exec(images.join(' ')) ?? /^v(\d+)\.(\d+)/.exec(label) ?? [];
  return major === undefined ? undefined : { major: Number(major), minor: Number(minor) };
}
