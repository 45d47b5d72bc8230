import { compareText } from '../../value/json.ts';

/** Kubernetes' order: stable, beta, alpha, each newest first, and then any other name. */
export function compareVersions(a: string, b: string): number {
  const [first, second] = [rankOf(a), rankOf(b)];
  return (
    second.maturity - first.maturity || second.major - first.major || second.minor - first.minor || compareText(a, b)
  );
}

function rankOf(version: string): { maturity: number; major: number; minor: number } {
  const [, major, stage = 'stable', minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  if (!major) return { maturity: -1, major: 0, minor: 0 };
  return { maturity: ['alpha', 'beta', 'stable'].indexOf(stage), major: Number(major), minor: Number(minor) };
}
