import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { RemoteTrees } from '../../../action/releases/remote-tree.ts';
import { Trust } from '../../../action/render/trust.ts';
import { gitHost, listen } from '../../support/git-host.ts';
import { Origin } from '../../support/origin.ts';
import { Repository } from '../../support/repository.ts';

function remotesOf(server: string, trusted: string[] = [], token = '') {
  const trust = new Trust();
  trust.add(trusted);
  const origin = { url: `${server}/team/own`, branch: 'main', defaultBranch: 'main' };
  const remotes = new RemoteTrees(new Repository({}).folder, origin, trust, { serverUrl: server, token });
  onTestFinished(() => remotes.close());
  const read = async (name: string, revision: string) => {
    const { root, tree } = await remotes.at(`${server}/team/${name}`, revision);
    return tree.readText(join(root, 'file'));
  };
  const isTrusted = async (name: string, revision: string) =>
    trust.hasTree((await remotes.at(`${server}/team/${name}`, revision)).tree);
  return { remotes, read, isTrusted };
}

function history() {
  const origin = new Origin({ file: 'first' });
  origin.git('tag', 'v1');
  origin.push('main', { file: 'second' });
  origin.push('change', { other: 'proposed' });
  origin.merge('refs/pull/1/head');
  return origin;
}

test('the token opens another tag of this repository, and no other repository', async () => {
  const { url, requests } = await listen(gitHost({ own: history(), other: history() }, 'sesame'));
  await expect(remotesOf(url).read('own', 'v1')).rejects.toThrow('cannot be fetched');
  const { remotes, read } = remotesOf(url, [`${url}/team/other`], 'sesame');
  expect(await read('own', 'v1')).toBe('first');
  expect(await remotes.tags(`${url}/team/own`)).toEqual(['v1']);
  await expect(read('other', 'v1')).rejects.toThrow('cannot be fetched');
  expect(requests.filter(({ line, authorization }) => authorization && !line.includes('/own'))).toEqual([]);
});

test('the token follows no redirect', async () => {
  const far = await listen(gitHost({ own: history() }, 'sesame'));
  const near = await listen((asked, reply) => reply.writeHead(302, { location: far.url + asked.url }).end());
  await expect(remotesOf(near.url, [], 'sesame').read('own', 'v1')).rejects.toThrow('302');
  expect(far.requests.filter(({ authorization }) => authorization)).toEqual([]);
});

test('a commit is found by its first digits, and a tag that looks like those wins', async () => {
  const other = history();
  other.git('tag', '20300101', 'main');
  const { url } = await listen(gitHost({ other }));
  const { read } = remotesOf(url, [`${url}/team/other`]);
  expect(await read('other', other.sha('v1').slice(0, 7))).toBe('first');
  expect(await read('other', '20300101')).toBe('second');
  await expect(read('other', 'abcdef012')).rejects.toThrow('no commit');
});

test("a revision's dependencies are trusted only if a trusted repository's owners published it", async () => {
  const origin = history();
  const { url } = await listen(gitHost({ own: origin, charts: origin, stranger: origin }));
  const { isTrusted } = remotesOf(url, [`${url}/team/charts.git`]);
  const [published, proposed] = [origin.sha('v1'), origin.sha('refs/pull/1/head')];
  for (const revision of ['main', 'refs/tags/v1', published]) {
    expect(await isTrusted('charts', revision)).toBe(true);
    expect(await isTrusted('own', revision)).toBe(true);
    expect(await isTrusted('stranger', revision)).toBe(false);
  }
  for (const revision of ['refs/pull/1/head', 'pull/1/head', proposed])
    expect(await isTrusted('charts', revision)).toBe(false);
  expect(await isTrusted('own', 'change')).toBe(false);
  const pinned = remotesOf(url);
  pinned.remotes.deployedPins.add('change');
  expect(await pinned.isTrusted('own', 'refs/heads/change')).toBe(true);
});
