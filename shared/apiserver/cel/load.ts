// The way into CEL. The engine and its libraries are loaded only when an expression is met.
import { OnDemand } from '../../value/on-demand.ts';

export const CEL = new OnDemand(() => import('./engine.ts'));
