// A check leaves its forecast in a hidden line of its comment, for the run that verifies the merge. The line is made
// from the report, so it holds no Secret's value. People can edit a comment, so the commit status vouches for it with a digest.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as v from 'valibot';
import type { Report } from '../../shared/release/report/report.ts';
import { stringifyJson, tryParseJson } from '../../shared/value/json-text.ts';
import { type Expected, Forecast, forecastOf } from '../commands/verify/forecast.ts';
import { digestOf } from './digest.ts';

export const FORECAST_START = '<!-- fieldgate:forecast:';
const END = ' -->';
/** It takes its room from the report. */
const MOST_BYTES = 9000;
const TOO_LARGE = { reason: 'the forecast was too large to keep whole' };

/** Undefined if the report has no object. */
export function forecastLineOf(report: Report): string | undefined {
  if (report.objects.length === 0) return undefined;
  for (const forecast of everSmaller(forecastOf(report))) {
    const packed = deflateRawSync(stringifyJson(forecast));
    if (packed.length <= MOST_BYTES) return FORECAST_START + packed.toString('base64') + END;
  }
  return undefined;
}

/** First the largest objects lose their fields. Then objects go, but the first of each release last, so that all are waited for. */
function* everSmaller(forecast: Forecast): Iterable<Forecast> {
  yield forecast;
  const sizes = forecast.objects.map(({ fields }) => stringifyJson(fields).length);
  const bare = (object: Expected): Expected => ({ ...object, fields: [], gaps: [TOO_LARGE] });
  let { objects } = forecast;
  for (const most of [10_000, 2000, 500]) {
    objects = objects.map((object, index) => ((sizes[index] ?? 0) > most ? bare(object) : object));
    yield { ...forecast, objects };
  }
  const met = new Map<string, number>();
  const ranked = objects.map((object) => {
    const key = stringifyJson([object.cluster, object.release]);
    met.set(key, (met.get(key) ?? 0) + 1);
    return { object, rank: met.get(key) ?? 0 };
  });
  ranked.sort((a, b) => a.rank - b.rank);
  for (let count = objects.length >> 1; count > 0; count >>= 1)
    yield { ...forecast, objects: ranked.slice(0, count).map(({ object }) => object), omitted: objects.length - count };
}

/** The remark by which a status vouches for the line. */
export function forecastSealOf(line: string): string {
  return `forecast ${digestOf(line)}`;
}

export function forecastSealIn(description: string): string | undefined {
  return / · (forecast \w+) · /.exec(description)?.[1];
}

/** Only for a line that a status vouches for. Undefined if another version has written it otherwise. */
export function forecastIn(line: string): Forecast | undefined {
  const packed = Buffer.from(line.slice(FORECAST_START.length, -END.length), 'base64');
  const parsed = tryParseJson(inflateRawSync(packed).toString());
  return v.is(Forecast, parsed) ? parsed : undefined;
}
