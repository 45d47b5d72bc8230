import { session } from './api.ts';
import { el, field, form, problem } from './dom.ts';
import type { View } from './links.ts';

export function signInView(onSignedIn: () => void, refusal?: Error): View {
  // A header can carry only these characters.
  const token = el('input', {
    type: 'password',
    required: true,
    autofocus: true,
    autocomplete: 'off',
    pattern: '\\s*[!-~]+\\s*',
  });
  const submit = (): void => {
    session.open(token.value.trim());
    onSignedIn();
  };
  return {
    title: 'Sign in',
    content: [
      refusal && problem(refusal),
      el('p', {}, 'Use a token with the ', el('code', {}, 'read'), ' ability. It is kept until you close this tab.'),
      form(submit, field('Token', token), el('button', {}, 'Sign in')),
    ],
  };
}
