import { textToBase64 } from '../../../shared/value/text/base64.ts';

// A chart is rendered twice, and what differs cannot be known before the deployment. Random values differ by
// themselves. The second render is rewritten so that whatever depends on the clock differs too, and, where there is no
// cluster to ask, whatever depends on that.

const ACTION = /\{\{(?:[^}]|\}(?!\}))*/g;
/** Strings and comments come first, so that nothing is replaced within them. */
const TOKEN =
  /"(?:[^"\\\n]|\\.)*"|`[^`]*`|\/\*[^]*?\*\/|(?<![\w.$])(?:lookup|now)\b|\$?(?<![\w.)])\.Release\.(?:Revision|IsInstall|IsUpgrade)\b/g;
/** `helm template` renders a first installation. The second render is a later upgrade. */
const OF_AN_UPGRADE = new Map([
  ['.Release.Revision', '987654'],
  ['.Release.IsInstall', 'false'],
  ['.Release.IsUpgrade', 'true'],
]);
const MARK = textToBase64('probe');

const ANOTHER_TIME = '(toDate "2006-01-02 15:04:05" "2001-02-03 04:05:06")';
/** The functions that do not give the same twice. `keys` and `values` have no order. */
const VOLATILE =
  /(?<![\w.$"])(?:rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|now|ago|htpasswd|bcrypt|encryptAES|shuffle|keys|values)\b(?!")/;

export function isVolatile(text: string): boolean {
  return (text.match(ACTION) ?? []).some((action) => VOLATILE.test(action));
}

export function atAnotherTime(template: string): string {
  return template.replace(ACTION, (action) =>
    action.replace(TOKEN, (token) => (token === 'now' ? ANOTHER_TIME : token)),
  );
}

/** The template for the second render, without a cluster. */
export function probeTemplate(template: string): string {
  return template.replace(ACTION, (action) =>
    action.replace(TOKEN, (token) => {
      // `or` takes any arguments and gives the first that is set, so it stands in for a call of any shape.
      if (token === 'lookup') return `or (fromJson ${JSON.stringify(JSON.stringify(foundObject(template)))})`;
      if (token === 'now') return ANOTHER_TIME;
      return OF_AN_UPGRADE.get(token.replace(/^\$/, '')) ?? token;
    }),
  );
}

export function readsCluster(template: string): boolean {
  return probeTemplate(template) !== template;
}

/** An object that has a value under whichever key the template may ask for. */
function foundObject(template: string): object {
  const values = Object.fromEntries(keysIn(template).map((word) => [word, MARK]));
  const object = {
    metadata: { ...values, labels: values, annotations: values },
    data: values,
    spec: values,
    status: values,
  };
  return { ...object, items: [object] };
}

/** Whatever in a text could be a key of an object. */
export function keysIn(text: string): string[] {
  return [...new Set([...(text.match(/\w+/g) ?? []), ...(text.match(/\w[\w./-]*/g) ?? [])])];
}
