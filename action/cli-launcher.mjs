#!/usr/bin/env node
// The build copies this file beside the bundle. Node's own status for a module that does not load is 1, which here means
// findings, and an emptied one would pass.
try {
  const { main } = await import('./cli-main.js');
  main();
} catch (error) {
  process.stderr.write(`fieldgate: the installation is damaged, so install it again: ${String(error)}\n`);
  process.exitCode = 2;
}
