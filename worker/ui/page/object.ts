import { describeRef, type ObjectRef } from '../../../shared/apiserver/meta/object-ref.ts';
import { driftFinding } from '../../../shared/print/findings.ts';
import type { Ownership } from '../../../shared/protocol/views.ts';
import { ask } from './api.ts';
import { button, type Child, el, fill } from './dom.ts';
import { draftOf, EMPTY_DRAFT } from './draft.ts';
import { findingList } from './findings.ts';
import { type View, whatIfLink } from './links.ts';
import { ownedYaml, yamlTextOf } from './owned-yaml.ts';
import { Palette } from './palette.ts';
import { timeline } from './timeline.ts';

export async function objectView(cluster: string, ref: ObjectRef, fieldManager: string | undefined): Promise<View> {
  const ownership = await ask<Ownership>(['clusters', cluster, 'ownership'], { ...ref, fieldManager });
  const { doubt, lines, history } = ownership;
  const palette = new Palette();
  const fields =
    lines.length > 0 ? [el('h2', {}, 'Fields'), ...ownedYaml(ownership, palette)] : lastDeployed(ownership);
  return {
    title: describeRef(ref),
    content: [
      doubt !== undefined && el('p', { class: 'problem' }, `This may be out of date: ${doubt}.`),
      actions(cluster, ownership),
      el(
        'div',
        { class: 'columns' },
        el('section', {}, el('h2', {}, 'Drift'), driftOf(ownership)),
        el('section', { class: 'fields' }, fields),
        el('section', {}, el('h2', {}, 'Timeline'), timeline(history, palette)),
      ),
    ],
  };
}

function actions(cluster: string, { lines, deployed }: Ownership): HTMLElement {
  const yaml = lines.length > 0 ? `${lines.map(yamlTextOf).join('\n')}\n` : deployed?.yaml;
  const notice = el('span', { role: 'status' });
  const copy = async (text: string): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      fill(notice, 'Copied.');
    } catch {
      fill(notice, 'The browser does not allow it. Select the text instead: the owners are left out.');
    }
  };
  const tryChange = (manifests: string): void => {
    draftOf(cluster).set({ ...EMPTY_DRAFT, manifests, fieldManager: deployed?.manager ?? '' });
    location.assign(whatIfLink(cluster));
  };
  return el(
    'p',
    { class: 'actions' },
    deployed && button('Try a change', () => tryChange(deployed.yaml)),
    yaml !== undefined && button('Copy YAML', () => void copy(yaml)),
    notice,
  );
}

function lastDeployed({ deployed }: Ownership): Child[] {
  if (!deployed) return [el('h2', {}, 'Fields'), el('p', {}, 'This object has been deleted, and no baseline is kept.')];
  const lines = deployed.yaml.trimEnd().split('\n');
  return [
    el('h2', {}, 'Expected fields'),
    el(
      'p',
      {},
      'This object has been deleted. These are the fields that ',
      el('code', {}, deployed.manager),
      ' last deployed.',
    ),
    el(
      'pre',
      { class: 'diff' },
      lines.map((line) => el('span', {}, line || ' ')),
    ),
  ];
}

function driftOf({ drift, fieldManager, history }: Ownership): Child[] {
  if (fieldManager === undefined) return [el('p', {}, 'Unknown: there is no current baseline to compare with.')];
  const deleter = history.findLast(({ event }) => event === 'deleted')?.manager;
  const who = deleter === undefined ? 'Who deleted it is not recorded.' : `It was deleted by ${deleter}.`;
  return [
    el(
      'p',
      {},
      drift.length > 0 ? 'Against' : 'None, against',
      ' what ',
      el('code', {}, fieldManager),
      ' last deployed.',
    ),
    findingList(drift.map(driftFinding)),
    drift.some(({ type }) => type === 'deleted') && el('p', {}, who),
  ];
}
