/** Whether one resourceVersion is later than another. False unless both are the numbers that etcd gives. */
export function isLater(a: string | undefined, b: string | undefined): boolean {
  return isCounter(a) && isCounter(b) && BigInt(a) > BigInt(b);
}

/** The latest of those that are numbers. */
export function latestOf(versions: Iterable<string | undefined>): string | undefined {
  let latest: string | undefined;
  for (const each of versions) if (latest === undefined ? isCounter(each) : isLater(each, latest)) latest = each;
  return latest;
}

function isCounter(version: string | undefined): version is string {
  return /^\d+$/.test(version ?? '');
}
