// The runner's login to a registry, where `helm registry login` or `docker login` has left it.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Json, objectIn, stringIn } from '../../../shared/value/json.ts';
import { tryParseJson } from '../../../shared/value/json-text.ts';
import { runProgram } from '../../system/run-program.ts';

const DOCKER_HUB = /^(?:index\.|registry-1\.|registry\.hub\.)?docker\.(?:io|com)$/;
export const DOCKER_HUB_API = 'registry-1.docker.io';
const DOCKER_HUB_LOGIN = 'https://index.docker.io/v1/';
const HELPER_TIMEOUT_MS = 30_000;

/** The host that answers for a registry. */
export function apiHost(host: string): string {
  return DOCKER_HUB.test(host) ? DOCKER_HUB_API : host;
}

/** As the header `Authorization` has it. */
export async function loginFor(host: string): Promise<string | undefined> {
  const helm = (await runProgram('helm', ['env', 'HELM_REGISTRY_CONFIG']))?.stdout.trim() ?? '';
  for (const path of [helm, join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json')]) {
    const config = tryParseJson(await readFile(path, 'utf8').catch(() => '{}'));
    const login = (await fromHelper(config, host)) ?? written(config, host);
    if (login) return `Basic ${Buffer.from(login).toString('base64')}`;
  }
  return undefined;
}

function entryFor(host: string, config: Json | undefined, map: string): Json | undefined {
  const isFor = (key: string): boolean => apiHost(key.replace(/^https?:\/\/|\/.*/g, '')) === host;
  return Object.entries(objectIn(config, map) ?? {}).find(([key]) => isFor(key))?.[1];
}

function written(config: Json | undefined, host: string): string | undefined {
  const entry = entryFor(host, config, 'auths');
  const [user, password, token] = ['username', 'password', 'identitytoken'].map((key) => stringIn(entry, key));
  const login = user ? `${user}:${password ?? ''}` : Buffer.from(stringIn(entry, 'auth') ?? '', 'base64').toString();
  return (token ? `${login.split(':')[0]}:${token}` : login) || undefined;
}

async function fromHelper(config: Json | undefined, host: string): Promise<string | undefined> {
  const helper = stringIn(entryFor(host, config, 'credHelpers')) ?? stringIn(config, 'credsStore');
  if (!helper) return undefined;
  const input = host === DOCKER_HUB_API ? DOCKER_HUB_LOGIN : host;
  const result = await runProgram(`docker-credential-${helper}`, ['get'], { input, timeoutMs: HELPER_TIMEOUT_MS });
  const answer = tryParseJson(result?.status === 0 ? result.stdout : '{}');
  const secret = stringIn(answer, 'Secret');
  return secret ? `${stringIn(answer, 'Username')}:${secret}` : undefined;
}
