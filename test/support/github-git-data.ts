/** The part of the stand-in for GitHub that makes commits, branches and pull requests, with real git. */
import { type Origin, writeFiles } from './origin.ts';

interface GitHub {
  readonly origin: Origin;
  readonly pulls: any[];
  add(list: any[], fields: any): object;
}

export function gitData(github: GitHub, encoded: string, url: URL, sent: any): [number, unknown] | undefined {
  const { origin, pulls } = github;
  const [, route, name] = /^(\w+ \/git\/\w+|PATCH \/pulls|.*)\/?(.*)$/.exec(decodeURIComponent(encoded))!;
  const tipOf = (ref: string) => origin.git('for-each-ref', '--format=%(objectname)', ref);
  const head = url.searchParams.get('head')?.split(':')[1];
  switch (route) {
    case 'GET ':
      return [200, { default_branch: 'main' }];
    case 'GET /git/ref':
      return tipOf(`refs/${name}`)
        ? [200, { object: { sha: tipOf(`refs/${name}`) } }]
        : [404, { message: 'Not Found' }];
    case 'GET /git/commits':
      return [
        200,
        {
          sha: name,
          tree: { sha: origin.sha(`${name}^{tree}`) },
          message: origin.git('log', '-1', '--format=%B', name),
        },
      ];
    case 'POST /git/trees': {
      origin.git('read-tree', '--reset', '-u', sent.base_tree);
      writeFiles(origin.folder, Object.fromEntries(sent.tree.map(({ path, content }) => [path, content])));
      origin.git('add', '--all');
      const sha = origin.git('write-tree');
      origin.git('reset', '--quiet', '--hard');
      return [201, { sha }];
    }
    case 'POST /git/commits':
      return [201, { sha: origin.git('commit-tree', sent.tree, '-p', sent.parents[0], '-m', sent.message) }];
    case 'POST /git/refs':
      if (tipOf(sent.ref)) return [422, { message: 'Reference already exists' }];
      return [201, origin.git('update-ref', sent.ref, sent.sha)];
    case 'PATCH /git/refs':
      if (!sent.force) return [422, { message: 'Update is not a fast forward' }];
      return [200, origin.git('update-ref', `refs/${name}`, sent.sha)];
    case 'GET /pulls':
      return head ? [200, pulls.filter((pull) => pull.head.ref === head).reverse()] : undefined;
    case 'POST /pulls':
      if (pulls.some((pull) => pull.state === 'open' && pull.head.ref === sent.head))
        return [422, { message: 'A pull request already exists' }];
      return [201, github.add(pulls, { ...sent, state: 'open', head: { ref: sent.head }, base: { ref: sent.base } })];
    case 'PATCH /pulls':
      return [
        200,
        Object.assign(
          pulls.find(({ number }) => number === Number(name)),
          sent,
        ),
      ];
  }
  return undefined;
}
