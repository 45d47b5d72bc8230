import * as v from 'valibot';
import { Hono } from 'hono';
import { alreadyExists, badRequest, notFound } from '../../shared/apiserver/meta/status.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { LIMITS } from '../../shared/limits.ts';
import { ABILITIES, type ClusterList, type TokenRecord, type TrustRule } from '../../shared/protocol/access.ts';
import { askControl } from '../access/control-client.ts';
import { IdentityShape, Name, TokenRequest, TokenShape, TrustRuleRequest, TrustRuleShape } from '../access/schemas.ts';
import { hashToken, newToken } from '../access/token.ts';
import { audit } from '../http/audit.ts';
import type { AppEnv } from '../http/context.ts';
import { operation } from '../http/operation.ts';
import { readJson, validated } from '../http/request.ts';
import { json } from '../http/response.ts';

const TOKENS = { group: '', plural: 'tokens' };
const TRUST_RULES = { group: '', plural: 'trust-rules' };

export const accessRoutes = new Hono<AppEnv>();

accessRoutes.get(
  '/whoami',
  operation({
    summary: 'Tell the caller its own abilities and scopes',
    needs: 'token',
    response: { description: 'The caller', schema: IdentityShape },
  }),
  (c) => json(c.var.caller.identity),
);

accessRoutes.get(
  '/clusters',
  operation({
    summary: 'List the clusters on which the caller has any ability',
    needs: 'token',
    response: {
      description: 'By name',
      schema: v.object({ clusters: v.array(v.object({ name: v.string() })), hidesSome: v.optional(v.boolean()) }),
    },
  }),
  async (c) => {
    const names = await askControl(c.env, (control) => control.clusters());
    const visible = names.filter((name) => ABILITIES.some((ability) => c.var.caller.may(ability, name)));
    const hidesSome = visible.length < names.length || undefined;
    return json({ clusters: visible.map((name) => ({ name })), hidesSome } satisfies ClusterList);
  },
);

accessRoutes.get(
  '/tokens',
  operation({
    summary: 'List the tokens',
    needs: 'root',
    response: { description: 'By name, without their text', schema: v.object({ tokens: v.array(TokenShape) }) },
  }),
  async (c) => json({ tokens: await askControl(c.env, (control) => control.tokens()) }),
);

accessRoutes.post(
  '/tokens',
  operation({
    summary: 'Create a token',
    needs: 'root',
    body: { description: 'Its name, what it may do, and until when', schema: TokenRequest },
    response: {
      status: 201,
      description: 'The only answer that holds the text of the token',
      schema: v.object({ ...TokenShape.entries, token: v.string() }),
    },
  }),
  async (c) => {
    const { expiresAt, ...wanted } = validated(TokenRequest, await readJson(c, LIMITS.objectBytes), 'the token');
    audit(c, { token: wanted.name, abilities: wanted.abilities.join() });
    if (expiresAt && !(Date.parse(expiresAt) > Date.now())) throw badRequest('expiresAt must be in the future');
    const record: TokenRecord = {
      ...wanted,
      createdAt: timestamp(Date.now()),
      expiresAt: expiresAt && timestamp(Date.parse(expiresAt)),
    };
    const token = newToken();
    const hash = await hashToken(token);
    if (!(await askControl(c.env, (control) => control.addToken(hash, record))))
      throw alreadyExists(TOKENS, record.name);
    return json({ ...record, token }, { status: 201 });
  },
);

accessRoutes.delete(
  '/tokens/:name',
  operation({ summary: 'Revoke a token', needs: 'root', response: { description: 'What it was', schema: TokenShape } }),
  async (c) => {
    const name = c.req.param('name');
    const record = await askControl(c.env, (control) => control.removeToken(name));
    if (!record) throw notFound(TOKENS, name);
    return json(record);
  },
);

accessRoutes.get(
  '/trust-rules',
  operation({
    summary: 'List the trust rules for GitHub OIDC',
    needs: 'root',
    response: { description: 'By name', schema: v.object({ rules: v.array(TrustRuleShape) }) },
  }),
  async (c) => json({ rules: await askControl(c.env, (control) => control.trustRules()) }),
);

accessRoutes.put(
  '/trust-rules/:name',
  operation({
    summary: 'Create or replace a trust rule',
    needs: 'root',
    body: { description: 'Which workflow runs, and what they may do', schema: TrustRuleRequest },
    response: { description: 'The rule', schema: TrustRuleShape },
  }),
  async (c) => {
    const rule: TrustRule = {
      name: validated(Name, c.req.param('name'), "the trust rule's name"),
      ...validated(TrustRuleRequest, await readJson(c, LIMITS.objectBytes), 'the trust rule'),
    };
    audit(c, { repositoryId: rule.repositoryId, abilities: rule.abilities.join() });
    await askControl(c.env, (control) => control.setTrustRule(rule));
    return json(rule);
  },
);

accessRoutes.delete(
  '/trust-rules/:name',
  operation({
    summary: 'Remove a trust rule',
    needs: 'root',
    response: { description: 'What it was', schema: TrustRuleShape },
  }),
  async (c) => {
    const name = c.req.param('name');
    const rule = await askControl(c.env, (control) => control.removeTrustRule(name));
    if (!rule) throw notFound(TRUST_RULES, name);
    return json(rule);
  },
);
