import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { inSandbox } from '../../action/render/sandbox.ts';
import { memoryTree } from '../../action/system/files/memory-tree.ts';
import { built, scratchFolder } from '../support/cli.ts';
import { writeFiles } from '../support/origin.ts';
import { useRenderers } from '../support/renderers.ts';
import { configMap, Repository } from '../support/repository.ts';
import { LIVE_FILE } from '../support/storefront.ts';

useRenderers();

const CHART = 'apiVersion: v2\nname: shop\nversion: 1.0.0\n';
const ENDLESS = '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}';
const tenfold = (level: number) => `a${level + 1}: &a${level + 1} [${Array(10).fill(`*a${level}`).join()}]\n`;
const ALIASES = `${configMap('web')}a0: &a0 [x]\n${Array.from({ length: 9 }, (_, level) => tenfold(level)).join('')}`;

const runOn = (files: Record<string, string>, program: string, ...args: string[]) =>
  inSandbox(memoryTree('/', new Map()), undefined, (sandbox) => {
    writeFiles(sandbox.scratch('home'), files);
    return sandbox.run(program, args);
  });

describe.runIf(process.platform === 'linux')('a render', () => {
  const overlay = (text: string) => ({ 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': text });
  const chart = (text: string) => ({ 'c/Chart.yaml': CHART, 'c/templates/a.yaml': text });
  const jsonnet = (count: number) => ({ 'a.jsonnet': `std.length(std.makeArray(${count}, function(i) [i]))` });

  test.each([
    ['kustomize', 'build', overlay(configMap('web')), overlay(ALIASES)],
    ['kubectl', 'kustomize', overlay(configMap('web')), overlay(ALIASES)],
    ['helm', 'template c', chart(configMap('web')), chart('{{ len (until 100000000) }}')],
    ['jsonnet', 'a.jsonnet', jsonnet(10), jsonnet(100_000_000)],
  ])('by %s is refused past its memory, and names the limit', async (program, args, small, large) => {
    vi.stubEnv('FIELDGATE_RENDER_MEMORY', '400');
    expect(await runOn(small, program, ...args.split(' '))).toMatchObject({ status: 0 });
    await expect(runOn(large, program, ...args.split(' '))).rejects.toThrow(
      `${program} gave no result within 400 MiB of memory (FIELDGATE_RENDER_MEMORY)`,
    );
  });

  test('that a signal ends has no result, and a missing program is told apart', async () => {
    await expect(runOn({}, 'sh', '-c', 'kill -9 $$')).rejects.toThrow('a signal ended it');
    expect(await runOn({}, 'no-such-renderer')).toBeUndefined();
  });

  test('refuses a limit that is no number', async () => {
    vi.stubEnv('FIELDGATE_RENDER_MEMORY', '2G');
    await expect(runOn({}, 'helm', 'version')).rejects.toThrow('FIELDGATE_RENDER_MEMORY is "2G"');
  });
});

/** The command lines of the processes that work in a folder. */
const runningIn = (folder: string) =>
  readdirSync('/proc').flatMap((id) => {
    try {
      return readlinkSync(`/proc/${id}/cwd`).startsWith(folder) ? readFileSync(`/proc/${id}/cmdline`, 'utf8') : [];
    } catch {
      return [];
    }
  });

describe.runIf(process.platform === 'linux')('an interrupted check leaves no program and no folder', () => {
  async function interrupt(files: Record<string, string>, signal: NodeJS.Signals, awaited: string) {
    const [{ folder: cwd }, temporary] = [new Repository(files), scratchFolder()];
    const args = [built('cli.js'), 'check', '-f', 'shop', '--deployer', 'argocd', '--live', LIVE_FILE];
    const check = spawn(process.execPath, args, { cwd, env: { ...process.env, TMPDIR: temporary }, stdio: 'ignore' });
    onTestFinished(() => void check.kill());
    await expect.poll(() => runningIn(temporary).join(), { timeout: 60_000 }).toContain(awaited);
    check.kill(signal);
    expect(await once(check, 'exit')).toEqual([null, signal]);
    await expect.poll(() => runningIn(temporary), { timeout: 10_000 }).toEqual([]);
    expect(readdirSync(temporary)).toEqual([]);
  }

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const)('on %s in a render', (signal) =>
    interrupt({ 'shop/Chart.yaml': CHART, 'shop/templates/a.yaml': ENDLESS }, signal, 'helm\0template'),
  );

  test('while git, which Kustomize has started, waits for a server', async () => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    onTestFinished(() => void silent.close());
    const url = `http://127.0.0.1:${(silent.address() as AddressInfo).port}`;
    const files = {
      '.fieldgate.yaml': `remote-sources: ["${url}"]\n`,
      'shop/kustomization.yaml': `resources: ["${url}/team/bases.git//web?ref=main"]\n`,
    };
    // Kustomize first tries the address as a file.
    silent.once('connection', (socket) => socket.end('HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n'));
    await interrupt(files, 'SIGTERM', 'remote-http');
  });
});
