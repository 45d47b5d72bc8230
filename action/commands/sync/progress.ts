import type { SyncCounts } from '../../../shared/protocol/sync.ts';

const QUIET_MS = 2000;

/** Passes on a line every few seconds, so that a log shows that a long sync is moving, and a short one stays silent. */
export function throttled(onNote: ((text: string) => void) | undefined): (text: string) => void {
  let lastAt = performance.now();
  return (text) => {
    if (performance.now() - lastAt < QUIET_MS) return;
    lastAt = performance.now();
    onNote?.(text);
  };
}

export function describeCounts({ stored, unchanged, deleted, ignored }: SyncCounts): string {
  const older = ignored > 0 ? `, ${ignored} ignored as older than the mirror's` : '';
  return `${stored} stored, ${unchanged} unchanged, ${deleted} removed${older}`;
}
