// Text is parsed (parser.ts), then either checked as the server checks a new expression (checker.ts, cost.ts) or lowered to
// a plan of @bufbuild/cel (lowering.ts). That runs the core language. Kubernetes' additions are in the *-functions.ts files.
export { definitionFaults } from './crd-compile.ts';
export { judgeByRules } from './crd-rules.ts';
export { PolicyScope, policyFaults } from './policy-scope.ts';
