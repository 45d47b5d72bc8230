import { setTimeout } from 'node:timers/promises';

const PAUSES_SECONDS = [1, 2, 4, 8];
/** A limit that lasts longer is not waited for. */
const LONGEST_PAUSE_SECONDS = 60;

/** Asks again while a server limits requests. `pauseAfter` gives the seconds that it asks for, 0 if it names none, and nothing for any other answer. */
export async function patiently<T>(ask: () => Promise<T>, pauseAfter: (answer: T) => number | undefined): Promise<T> {
  for (const usual of PAUSES_SECONDS) {
    const answer = await ask();
    const seconds = pauseAfter(answer);
    if (seconds === undefined || seconds > LONGEST_PAUSE_SECONDS) return answer;
    await setTimeout((seconds || usual) * 1000);
  }
  return ask();
}
