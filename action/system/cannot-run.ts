/** Stops a command with exit status 2. The message is all that the user sees, so it names the cause and the fix. */
export class CannotRun extends Error {
  override readonly name = 'CannotRun';
}
