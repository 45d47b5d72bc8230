import { verdictOf } from '../shared/release/report/verdict.ts';
import { annotateError } from './github/annotations.ts';
import { runGate } from './github/gate.ts';
import { readInputs, readPosting } from './github/inputs.ts';
import { runDrift, runSync } from './github/modes.ts';
import { Publisher } from './github/publisher.ts';
import { runAccept, runRecheck } from './github/recheck.ts';
import { outputReport, type Result, setResult, writeSummary } from './github/step-output.ts';
import { readWorkflow } from './github/workflow.ts';
import { hearSignals, leaveNothingBehind } from './system/leftovers.ts';

async function run(): Promise<Result> {
  const workflow = readWorkflow(process.env);
  const posting = readPosting();
  const publisher = new Publisher(workflow, posting);
  try {
    await publisher.begin();
    if (posting.mode === 'recheck' || posting.mode === 'accept') {
      await (posting.mode === 'recheck' ? runRecheck : runAccept)(workflow, posting);
      return 'passed';
    }
    const step = { workflow, inputs: readInputs(workflow.workspace), githubToken: posting.githubToken };
    if (posting.mode === 'verify') return await (await import('./github/verify.ts')).runVerify(step, posting);
    if (posting.mode === 'sync') {
      await writeSummary(await runSync(step));
      return 'passed';
    }
    const outcome = await (posting.mode === 'check' ? runGate(step, publisher) : runDrift(step, posting));
    await hearSignals();
    outputReport(outcome.report, outcome);
    await publisher.report(outcome);
    return verdictOf(outcome.report, outcome).passed ? 'passed' : 'failed';
  } catch (error) {
    await publisher.failure(error as Error);
    throw error;
  }
}

function fail(error: Error): void {
  annotateError(error);
  setResult('error');
}

// Node's own status for a crash is 1, which here means findings.
process.on('uncaughtException', (error) => {
  process.exitCode = 2;
  annotateError(error);
  process.exit();
});

leaveNothingBehind();
await run().finally(hearSignals).then(setResult, fail);
