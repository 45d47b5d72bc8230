import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { loopbackCertificate } from '../../../action/commands/serve/certificate.ts';
import { COMPATIBILITY_DATE, DURABLE_OBJECTS } from '../../../action/commands/serve/local-worker.ts';
import { built, fieldgate, scratchFolder } from '../../support/cli.ts';
import { PATIENT } from '../../support/mirrored.ts';

async function serve(data: string, args: string[] = [], env: object = {}) {
  const child = spawn(process.execPath, [built('cli.js'), 'serve', '--port', '0', '--data', data, ...args], {
    env: { ...process.env, FIELDGATE_ADMIN_TOKEN: undefined, ...env },
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (printed[name] += chunk));
  const closed = once(child, 'close');
  const stop = async () => {
    child.kill();
    await closed;
  };
  onTestFinished(stop);
  await expect.poll(() => printed.stdout + printed.stderr, PATIENT).toContain('listening on');
  const exported = Object.fromEntries(
    Array.from(printed.stdout.matchAll(/^export (\w+)=(.*)$/gm), (match) => match.slice(1)),
  );
  const workerd = Number(readFileSync(join(data, 'workerd.pid'), 'utf8'));
  return { url: /listening on (\S+)/.exec(printed.stdout)![1], exported, printed, closed, stop, workerd };
}

const tokens = (url: string, env: Record<string, string>, ...args: string[]) =>
  fieldgate(['token', ...args, '--server', url], { env });

describe('fieldgate serve', () => {
  it('makes and prints a token, and takes workerd with it when it is stopped', async () => {
    const { url, exported, stop } = await serve(scratchFolder());
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect((await tokens(url, exported, 'list')).status).toBe(0);
    await stop();
    await expect.poll(() => fetch(`${url}/healthz`).catch(() => 'closed'), PATIENT).toBe('closed');
  });

  it('notices when workerd dies, and goes on from the same data', async () => {
    const data = scratchFolder();
    const env = { FIELDGATE_ADMIN_TOKEN: 'given-token', FIELDGATE_TOKEN: 'given-token' };
    const first = await serve(data, [], env);
    expect((await tokens(first.url, env, 'create', 'kept', '--ability', 'read')).status).toBe(0);
    process.kill(first.workerd, 'SIGKILL');
    expect((await first.closed)[0]).toBe(2);
    expect(first.printed.stderr).toContain('workerd was killed by SIGKILL');
    expect(first.printed.stdout + first.printed.stderr).not.toContain('given-token');
    expect((await tokens((await serve(data, [], env)).url, env, 'list')).stdout).toContain('kept');
  });

  it('serves HTTPS with a certificate that lasts, and writes a kubeconfig', async () => {
    const data = scratchFolder();
    const first = await serve(data, ['--https']);
    const certificate = readFileSync(first.exported.NODE_EXTRA_CA_CERTS);
    await first.stop();
    const { url, exported } = await serve(data, ['--https', '--cluster', 'lab']);
    expect((await tokens(url, exported, 'list')).status).toBe(0);
    expect((await tokens(url, { FIELDGATE_TOKEN: exported.FIELDGATE_TOKEN }, 'list')).stderr).toContain('certificate');
    expect([exported.KUBECONFIG, statSync(exported.KUBECONFIG).mode & 0o777]).toEqual([
      join(data, 'kubeconfig'),
      0o600,
    ]);
    expect(parse(readFileSync(exported.KUBECONFIG, 'utf8'))).toMatchObject({
      clusters: [
        { cluster: { server: `${url}/clusters/lab`, 'certificate-authority-data': certificate.toString('base64') } },
      ],
      users: [{ user: { token: exported.FIELDGATE_TOKEN } }],
    });
  });

  it('says why it cannot start', async () => {
    const [data, other] = [scratchFolder(), scratchFolder()];
    const { url } = await serve(data);
    for (const [args, message] of [
      [['--data', data, '--port', '0'], 'is in use by process'],
      [['--data', other, '--port', new URL(url).port], `port ${new URL(url).port} is in use`],
      [['--data', join(data, 'workerd.pid'), '--port', '0'], 'cannot use'],
      [['--data', other, '--port', 'http'], 'from 0 to 65535'],
    ] as const) {
      expect(await fieldgate(['serve', ...args])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(message),
      });
    }
    expect([data, other].map((folder) => existsSync(join(folder, 'workerd.pid')))).toEqual([true, false]);
  });

  it('runs the Worker as wrangler.toml deploys it', () => {
    const toml = readFileSync('wrangler.toml', 'utf8');
    const bindings = Array.from(toml.matchAll(/^name = "(\w+)"\nclass_name = "(\w+)"/gm), (match) => match.slice(1));
    expect(Object.fromEntries(bindings)).toEqual(DURABLE_OBJECTS);
    expect(toml).toContain(`compatibility_date = "${COMPATIBILITY_DATE}"`);
  });
});

it.each([2026, 2049, 2060])('makes a certificate in %i that is signed by its own key', async (year) => {
  const certificate = new X509Certificate((await loopbackCertificate(Date.UTC(year, 5))).certificate);
  expect([certificate.verify(certificate.publicKey), certificate.checkIP('127.0.0.1')]).toEqual([true, '127.0.0.1']);
  expect(new Date(certificate.validTo).getUTCFullYear()).toBe(year + 1);
});
