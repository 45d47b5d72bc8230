import { Hono } from 'hono';
import * as v from 'valibot';
import { badRequest } from '../../shared/apiserver/meta/status.ts';
import { AnswerShape, QuestionShape } from '../../shared/protocol/webhooks.ts';
import { audit } from '../http/audit.ts';
import type { AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { clusterOf, validated } from '../http/request.ts';
import { json } from '../http/response.ts';
import { CatalogClient } from '../store/catalog-client.ts';
import { askAgent } from './ask-agent.ts';
import { readBatch } from './batch.ts';

const Questions = v.strictObject({ questions: v.array(QuestionShape) });

export const webhookRoutes = new Hono<AppEnv>();

webhookRoutes.post(
  '/webhooks/ask',
  operation({
    summary: "Ask the cluster's webhooks through its agent. Each request is marked as a dry run",
    needs: 'read',
    body: { description: 'Each question names a webhook, and never an address', schema: Questions },
    response: { description: 'The answers, in order', schema: v.object({ answers: v.array(AnswerShape) }) },
  }),
  async (c) => {
    const { questions } = validated(Questions, await readBatch(c, 'questions'), 'the request');
    return json({ answers: await askAgent(new CatalogClient(c.env, clusterOf(c)), c.var.caller, questions) });
  },
);

webhookRoutes.get(
  '/webhooks/agent',
  operation({
    summary: "Take the questions for the cluster's webhooks, over a WebSocket",
    needs: 'sync',
    response: {
      status: 101,
      mediaTypes: [],
      description: 'Each message is an id, a space, and a question or its answer',
    },
  }),
  async (c) => {
    const cluster = clusterOf(c);
    // The agent sees every question, and its word decides checks.
    c.var.caller.requireAll('sync', cluster);
    if (c.req.header('upgrade')?.toLowerCase() !== 'websocket') throw badRequest('this route needs a WebSocket');
    audit(c, { verb: 'connect' });
    const { webSocket } = await c.env.CATALOG.getByName(cluster).fetch(c.req.url, {
      headers: { upgrade: 'websocket' },
    });
    return new Response(null, { status: 101, webSocket });
  },
);
