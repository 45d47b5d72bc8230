// Writes shared/apiserver/generated from real kube-apiservers: their discovery, their OpenAPI, and how they treat probes.
// Each argument is a folder that holds the kube-apiserver of one minor version, and etcd.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { printMinors } from './schemas/print.ts';
import { type MinorFacts, readMinor } from './schemas/read-minor.ts';

const FOLDER = new URL('../shared/apiserver/generated/', import.meta.url);

const servers: MinorFacts[] = [];
for (const tools of process.argv.slice(2)) servers.push(await readMinor(tools));
const files = printMinors(servers);
rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER, { recursive: true });
for (const [name, text] of files) writeFileSync(new URL(name, FOLDER), text);
console.log(`Wrote ${files.size} files to shared/apiserver/generated`);
