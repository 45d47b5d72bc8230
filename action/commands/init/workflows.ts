import { version } from '../../../package.json';

export interface WorkflowSettings {
  /** As `uses:` takes it. */
  readonly action?: string;
  readonly server?: string;
}

/** The Action lives wherever its user keeps a copy of this repository. */
export const ACTION_PLACEHOLDER = `YOUR-ORG/fieldgate@v${version}`;
const SERVER_VARIABLE = '${{ vars.FIELDGATE_SERVER }}';
const ACCEPTS = `
    if: >-
      github.event.issue.pull_request && github.event.comment.user.type == 'User' &&
      (contains(github.event.comment.body, '/fieldgate accept') || contains(github.event.changes.body.from, '/fieldgate accept'))`;

export function checkWorkflow(settings: WorkflowSettings): string {
  return `name: Fieldgate

# No path filter: a required check that does not run blocks the merge.
on:
  pull_request:
    # A new base is an edit. Skip no edit with "if": a skipped job counts as a pass.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

# An older run must not write its comment over a newer one's.
concurrency:
  group: fieldgate-\${{ github.ref }}
  cancel-in-progress: true

${job('check', settings)}`;
}

export function recheckWorkflow(settings: WorkflowSettings): string {
  return `# Checks the open pull requests again, so that a hot-fix made after a green check turns it red.
# Give it the inputs and the submodules of the check, and require the commit status "Fieldgate" in a ruleset.
name: Fieldgate recheck

on:
  schedule:
    - cron: '7,22,37,52 * * * *'
  workflow_dispatch:

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

concurrency: fieldgate-recheck

${job('recheck', settings)}`;
}

export function acceptWorkflow(settings: WorkflowSettings): string {
  return `# Lets a finding through when someone with write permission comments "/fieldgate accept ID reason".
# Give it the inputs and the submodules of the check. Add no step that checks out or runs the pull request's code.
name: Fieldgate accept

on:
  issue_comment:
    # Editing or deleting the comment withdraws the acceptance.
    types: [created, edited, deleted]

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

${job('accept', settings, ACCEPTS)}`;
}

export function verifyWorkflow(settings: WorkflowSettings, branch = 'main'): string {
  return `# Waits for a merge to be deployed, and tells its pull request whether that went as forecast.
# Give it the inputs of the check.
name: Fieldgate verify

# No concurrency group: it would drop the run of a merge that another follows.
on:
  push:
    # Add any other branch that is deployed.
    branches: ['${branch.replaceAll("'", "''")}']

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

${job('verify', settings)}`;
}

export function driftWorkflow(settings: WorkflowSettings): string {
  return `# To keep a pull request that adopts the drift, add the input "adopt: true", and allow "contents: write" and "pull-requests: write".
name: Fieldgate drift

on:
  schedule:
    # GitHub delays and drops the most runs on the hour.
    - cron: '23 * * * *'
  workflow_dispatch:

permissions:
  contents: read
  id-token: write
  issues: write

concurrency: fieldgate-drift

${job('drift', settings)}`;
}

function job(
  mode: string,
  { action = ACTION_PLACEHOLDER, server = SERVER_VARIABLE }: WorkflowSettings,
  condition = '',
): string {
  const [depth, input] = mode === 'check' ? ['\n          fetch-depth: 2', ''] : ['', `\n          mode: ${mode}`];
  return `jobs:
  ${mode}:${condition}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:${depth}
          persist-credentials: false
      - uses: ${action}
        with:${input}
          server: ${server}
`;
}
