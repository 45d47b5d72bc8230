import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, expect, it, vi } from 'vitest';
import { Api } from '../../support/api.ts';
import { built } from '../../support/cli.ts';
import { ROUTE_CALLS, setScene } from '../../support/route-calls.ts';
import { useWorker } from '../../support/worker.ts';

// Only so that Node can load the bundle and read its table of routes.
vi.mock('cloudflare:workers', () => ({ DurableObject: class {} }));

const KUBERNETES = /^\/clusters\/:cluster\/(api|apis|openapi|version)(\/|$)/;
const worker = useWorker();
const ajv = new Ajv2020({ strictSchema: true, validateFormats: false, allErrors: true });
let document: any;

beforeAll(async () => void (document = await new Api(worker).ok('GET', '/openapi.json')));

const sortedSet = (routes: string[]) => [...new Set(routes)].sort();
const described = () =>
  sortedSet(
    Object.entries<object>(document.paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    ),
  );

function errorsIn(text: string, { schema }: any) {
  if (!schema) return [];
  const validate = ajv.compile(schema.$ref ? document.components.schemas[schema.$ref.split('/').at(-1)] : schema);
  // A watch has one value on each line.
  return text.split('\n').flatMap((line) => (!line || validate(JSON.parse(line)) ? [] : validate.errors));
}

it("describes every route that is mounted and is not Kubernetes'", async () => {
  const { default: app } = await import(built('worker.js'));
  const mounted = (app.routes as { method: string; path: string }[])
    .filter(({ path }) => path !== '/*' && !KUBERNETES.test(path))
    .map(({ method, path }) => `${method} ${path.replace(/:(\w+)(\{.*?\})?/g, '{$1}')}`);
  expect(mounted).toEqual(expect.arrayContaining(described()));
  // The rest may only say that their method is not served.
  for (const route of mounted.filter((each) => !described().includes(each))) {
    const [method, path] = route.replace(/\{\w+\}|\*/g, 'x').split(' ');
    const { status, body } = await new Api(worker).send(method!, path!);
    expect(`${route} ${status} ${body.message}`).toMatch(/ 405 |PATCH \/api\/v2\/\* 400 .*PATCH/);
  }
});

it('has a sample call for each route', () => {
  expect(sortedSet(ROUTE_CALLS.map(({ route }) => route.split('?')[0]!))).toEqual(described());
});

it('agrees with the request, the answer and the refusal of each sample call', async () => {
  const scene = await setScene(worker);
  for (const call of ROUTE_CALLS) {
    const [method, path, query] = call.route.split(/[ ?]/);
    const {
      parameters,
      requestBody,
      responses,
      security,
      'x-needs': needs,
    } = document.paths[path!][method!.toLowerCase()];
    const given = [...new URLSearchParams(query).keys()];
    const inQuery = parameters.filter((parameter: any) => parameter.in === 'query');
    const refusal = await scene.call(call, null);
    const { sent, status, type, text } = await scene.call(call);
    const media = responses[status]?.content[type!.split(';')[0]!];
    const sentMedia = requestBody?.content[call.headers?.['content-type'] ?? 'application/json'];
    const isDryRun = given.includes('dryRun');
    expect
      .soft(
        {
          needs: isDryRun ? 'read' : needs.replace('nothing', 'anyone'),
          unknownParameters: given.filter((name) => !inQuery.some((parameter: any) => parameter.name === name)),
          missingParameters: inQuery.filter(({ name, required }: any) => required && !given.includes(name)),
          request: sent ? sentMedia && errorsIn(sent, sentMedia) : (requestBody ?? []),
          answer: status === 101 ? responses[status] && [] : media && errorsIn(text, media),
          refusal: security ? [] : errorsIn(refusal.text, responses.default.content['application/json']),
        },
        call.route,
      )
      .toEqual({
        needs: call.needs,
        unknownParameters: [],
        missingParameters: [],
        request: [],
        answer: [],
        refusal: [],
      });
  }
});
