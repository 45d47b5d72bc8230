import type { Identity } from '../../release/options.ts';
import type { User } from './review.ts';

const AUTHENTICATED = 'system:authenticated';

export function serviceAccountUser(namespace: string, name: string): User {
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, AUTHENTICATED];
  return { name: `system:serviceaccount:${namespace}:${name}`, groups };
}

/** With the groups that the server adds to those that are named. */
export function userOf(identity: Identity): User {
  const { user, groups = [] } = typeof identity === 'string' ? { user: identity } : identity;
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? [];
  const implied = namespace && name ? serviceAccountUser(namespace, name).groups : [AUTHENTICATED];
  return { name: user, groups: [...new Set([...groups, ...implied])] };
}
