/** Whether one resourceVersion is later than another. False unless both are the numbers that etcd gives. */
export function isLater(a: string | undefined, b: string | undefined): boolean {
  return isCounter(a) && isCounter(b) && BigInt(a) > BigInt(b);
}

function isCounter(version: string | undefined): version is string {
  return /^\d+$/.test(version ?? '');
}
