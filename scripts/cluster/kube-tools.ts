import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** PATH, led by the folder that FIELDGATE_KUBE_BIN names. */
export function toolPath(): string {
  return [process.env.FIELDGATE_KUBE_BIN, process.env.PATH].filter(Boolean).join(delimiter);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findTool(name: string): string {
  const candidates = toolPath()
    .split(delimiter)
    .map((folder) => join(folder, name));
  const found = candidates.find(isExecutable);
  if (found) return found;
  throw new Error(`${name} was not found. Put it on PATH, or set FIELDGATE_KUBE_BIN to the folder that holds it.`);
}
