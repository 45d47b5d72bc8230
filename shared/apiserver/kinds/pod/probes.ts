import { checkNotNegative, checkPortNumber, checkPortNumberOrName, chosenMember } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { pattern } from '../../validation/formats.ts';

export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];

const headerName = pattern(
  /^[-A-Za-z0-9]+$/,
  Infinity,
  "a valid HTTP header must consist of alphanumeric characters or '-'",
);

const HANDLERS: Readonly<Record<string, (action: Cursor, gracePeriod: number) => void>> = {
  exec: (action) => action.get('command').required(),
  httpGet(action) {
    checkPortNumberOrName(action.get('port'));
    action.get('scheme').oneOf(['HTTP', 'HTTPS']);
    const headers = action.get('httpHeaders');
    for (const header of headers.items) headers.holding(header.get('name').text).is(headerName);
  },
  tcpSocket: (action) => checkPortNumberOrName(action.get('port')),
  grpc: (action) => checkPortNumber(action.get('port')),
  sleep: (action, gracePeriod) =>
    action.holding(action.get('seconds').value).between(action.before(33) ? 1 : 0, gracePeriod),
};
const HANDLER_NAMES = Object.keys(HANDLERS);

function checkHandler(handler: Cursor, gracePeriod: number): void {
  const action = chosenMember(handler, HANDLER_NAMES, 'handler type');
  if (action) HANDLERS[action.key]?.(action, gracePeriod);
}

export function checkProbesAndHooks(container: Cursor, gracePeriod: number): void {
  for (const hook of container.has('lifecycle') ? ['postStart', 'preStop'] : []) {
    const handler = container.get('lifecycle', hook);
    if (handler.isSet) checkHandler(handler, gracePeriod);
  }
  for (const name of PROBES) {
    const probe = container.get(name);
    if (!probe.isSet) continue;
    checkHandler(probe, gracePeriod);
    checkNotNegative(
      probe,
      'initialDelaySeconds',
      'timeoutSeconds',
      'periodSeconds',
      'successThreshold',
      'failureThreshold',
    );
    const ownGrace = probe.get('terminationGracePeriodSeconds').ifSet();
    ownGrace?.atLeast(1);
    if (name === 'readinessProbe') ownGrace?.invalid('must not be set for readinessProbes');
    else if (probe.get('successThreshold').number !== 1) probe.get('successThreshold').invalid('must be 1');
  }
}
