const SECONDS_IN: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

export const DURATION = /^[1-9]\d{0,5}[smhd]$/;

/** The seconds in a duration such as `15m`, or undefined if the text is none. */
export function secondsOf(duration = ''): number | undefined {
  const unit = SECONDS_IN[duration.slice(-1)];
  return unit && DURATION.test(duration) ? Number.parseInt(duration, 10) * unit : undefined;
}

/** The same, for a wait, which may be `0`. */
export function waitSeconds(duration: string): number | undefined {
  return /^0[smhd]?$/.test(duration) ? 0 : secondsOf(duration);
}
