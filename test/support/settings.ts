/** Holds a tool's tables of settings against its CRDs, and against the code that is said to read them. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fields, SettingsTable } from '../../shared/tools/settings.ts';

/** `Kind.path` of each field that a served version of these CRDs has, and that no table accounts for. */
export function unlistedFields(tables: readonly SettingsTable[], crds: any[]): string[] {
  const unlisted = (schema: any, fields: Fields, path: string): string[] =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, below]) => {
      const field = fields[name];
      if (!field) return [`${path}.${name}`];
      return typeof field === 'object' ? unlisted(below, field, `${path}.${name}`) : [];
    });
  return crds.flatMap(({ spec: { group, names, versions } }) => {
    const table = tables.find((each) => each.group === group && each.kind === names.kind);
    return versions
      .filter(({ served }: any) => served)
      .flatMap(({ schema }: any) => unlisted(schema.openAPIV3Schema.properties.spec, table?.spec ?? {}, names.kind));
  });
}

/** `Kind.path` of each field that is listed as read, and whose name no code in these folders has, but a `settings.ts`. */
export function unreadFields(tables: readonly SettingsTable[], folders: string[]): string[] {
  const code = folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.ts') && !/\bsettings\.ts$/.test(file))
    .map((file) => readFileSync(file, 'utf8').replace(/^\s*\/\*[^]*?\*\/|^\s*\/\/.*/gm, ''))
    .join('\n');
  // As a whole string, as a property, or taken out of an object.
  const isRead = (name: string) =>
    new RegExp(`'${name}'|[\\w)?]\\.${name}\\b|[{,]\\s+${name}\\b[^{};]*\\}( =|\\))`).test(code);
  const unread = (fields: Fields, path: string): string[] =>
    Object.entries(fields).flatMap(([name, field]) => {
      if (typeof field === 'object') return unread(field, `${path}.${name}`);
      return field === 'read' && !isRead(name) ? [`${path}.${name}`] : [];
    });
  return tables.flatMap(({ kind, spec }) => unread(spec, kind));
}
