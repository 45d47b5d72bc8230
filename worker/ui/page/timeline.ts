import type { FieldEvent, HistoryEntry } from '../../../shared/drift/tracking.ts';
import { counted, moment } from '../../../shared/value/text/wording.ts';
import { el, pathCode } from './dom.ts';
import type { Palette } from './palette.ts';

const EVENTS = { found: 'First seen by sync', created: 'Created', changed: 'Changed', deleted: 'Deleted' } as const;
const TOUCHES = { added: 'added', changed: 'changed', removed: 'removed', shared: 'now also owns' } as const;

/** Who changed which fields, and from whom they took them. The newest comes first. */
export function timeline(history: readonly HistoryEntry[], palette: Palette): HTMLElement {
  const touch = ({ path, type, takenFrom = [] }: FieldEvent): HTMLElement => {
    const losers = takenFrom.map((manager) => palette.tag({ manager }));
    return el('li', {}, `${TOUCHES[type]} `, pathCode(path), losers.length > 0 && ', taken from ', losers);
  };
  const entries = history
    .toReversed()
    .map(({ at, event, manager, subresource, fields = [], moreFields }) =>
      el(
        'li',
        {},
        el('time', { datetime: at }, moment(at)),
        el(
          'p',
          {},
          EVENTS[event],
          manager !== undefined && ' by ',
          manager !== undefined && palette.tag({ manager, subresource }),
        ),
        fields.length > 0 &&
          el(
            'ul',
            {},
            fields.map(touch),
            moreFields !== undefined && el('li', {}, `and ${counted(moreFields, 'more field')}`),
          ),
      ),
    );
  return el('ol', { class: 'timeline' }, entries);
}
