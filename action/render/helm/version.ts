import type { RenderContext } from '../renderer.ts';
import { inSandbox } from '../sandbox.ts';

/** The major and minor version of the Helm on the PATH. None if it does not tell. */
export function helmVersion({ once, tree }: RenderContext): Promise<number[]> {
  return once('helm version', async () => {
    const result = await inSandbox(tree, undefined, (sandbox) => sandbox.run('helm', ['version', '--short']));
    return (
      /^v(\d+)\.(\d+)/
        .exec(result?.stdout ?? '')
        ?.slice(1)
        .map(Number) ?? []
    );
  });
}
