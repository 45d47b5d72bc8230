import { DEPLOYERS, type DeployerName } from '../../../shared/release/options.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { ask } from './api.ts';
import { el, field, fill, form, problem } from './dom.ts';
import { DEPLOYER_NAMES, type Draft, draftOf, EMPTY_DRAFT } from './draft.ts';
import { forecastOf } from './forecast.ts';
import type { View } from './links.ts';
import { memory } from './memory.ts';

interface Answer {
  /** The draft that it is about, as JSON. */
  readonly asked: string;
  readonly report: Report;
  readonly at: number;
}

export async function whatIfView(cluster: string): Promise<View> {
  // Nothing else here would tell that the token has been revoked.
  await ask(['whoami']);
  const [draft, answer] = [draftOf(cluster), memory<Answer>('answer', cluster)];
  const { controls, text, read } = draftForm(draft.get() ?? EMPTY_DRAFT);
  const result = el('section', { 'aria-live': 'polite' });
  let latest = 0;

  const showAnswer = (): void => {
    const known = answer.get();
    if (known?.asked === JSON.stringify(read()))
      fill(
        result,
        forecastOf(cluster, known.report, known.at, (line) => selectLine(text, line)),
      );
    else fill(result, known && el('p', { class: 'quiet' }, 'The text or the options have changed. Check again.'));
  };
  const check = async (): Promise<void> => {
    const [turn, asked] = [++latest, read()];
    const { manifests, forceConflicts, ...options } = asked;
    fill(result, el('p', {}, 'Checking…'));
    try {
      const query = { ...options, forceConflicts: forceConflicts ? 'true' : '' };
      const report = await ask<Report>(['clusters', cluster, 'plan'], query, manifests);
      if (turn !== latest || !result.isConnected) return;
      answer.set({ asked: JSON.stringify(asked), report, at: Date.now() });
      showAnswer();
    } catch (error) {
      if (turn === latest)
        fill(
          result,
          problem(error, () => void check()),
        );
    }
  };
  const entry = form(() => void check(), ...controls, el('button', {}, 'Check'));
  entry.addEventListener('input', () => {
    // An answer that is on its way is about the earlier text.
    latest += 1;
    draft.set(read());
    showAnswer();
  });
  showAnswer();
  return {
    title: 'What if',
    content: [el('p', {}, 'Paste manifests to see what deploying them would do. Nothing is written.'), entry, result],
  };
}

function draftForm(draft: Draft): { controls: HTMLElement[]; text: HTMLTextAreaElement; read: () => Draft } {
  const text = el('textarea', { rows: '14', required: true, autofocus: true, spellcheck: 'false', wrap: 'off' });
  text.value = draft.manifests;
  const deployer = el(
    'select',
    {},
    DEPLOYERS.map((name) => el('option', { value: name, selected: name === draft.deployer }, DEPLOYER_NAMES[name])),
  );
  const fieldManager = el('input', { placeholder: "the deployer's own", value: draft.fieldManager });
  // Another deployer's name would own the fields already, and so hide every conflict with it.
  deployer.addEventListener('input', () => (fieldManager.value = ''));
  const namespace = el('input', { placeholder: 'default', value: draft.namespace });
  const force = el('input', { type: 'checkbox', checked: draft.forceConflicts });
  return {
    text,
    controls: [
      field('Manifests', text),
      field('Deployer', deployer),
      field('Field manager', fieldManager),
      field('Namespace', namespace),
      field('Force conflicts', force),
    ],
    read: () => ({
      manifests: text.value,
      deployer: deployer.value as DeployerName,
      fieldManager: fieldManager.value.trim(),
      namespace: namespace.value.trim(),
      forceConflicts: force.checked,
    }),
  };
}

function selectLine(text: HTMLTextAreaElement, line: number): void {
  const lines = text.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  text.scrollTop = (text.scrollHeight * line) / lines.length - text.clientHeight / 2;
}
