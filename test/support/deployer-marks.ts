/** The labels and annotations that each deployer adds, for an app named `shop`. */

export const HELM_MARKS = {
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'default' },
};

export const ARGO_MARKS = { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:default/web' } };

export const FLUX_MARKS = {
  labels: { 'kustomize.toolkit.fluxcd.io/name': 'shop', 'kustomize.toolkit.fluxcd.io/namespace': 'flux-system' },
};

export const FLUX_HELM_MARKS = {
  ...HELM_MARKS,
  labels: {
    ...HELM_MARKS.labels,
    'helm.toolkit.fluxcd.io/name': 'shop',
    'helm.toolkit.fluxcd.io/namespace': 'default',
  },
};
