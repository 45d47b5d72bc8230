// Writes the JSON Schema that editors use for .fieldgate.yaml.
//
//   npm run generate:config-schema
import { writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { configSchema } from '../action/config/schema.ts';

const file = process.argv[2] ?? new URL('../fieldgate.schema.json', import.meta.url);
const schema = { title: "Fieldgate's configuration", ...toJsonSchema(configSchema) };
writeFileSync(file, `${JSON.stringify(schema, undefined, 2)}\n`);
