/** What `work` gives, or undefined if it throws an error of that class. Any other error passes on. */
export function unlessThrown<T>(expected: new (...parameters: never[]) => Error, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof expected) return undefined;
    throw error;
  }
}
