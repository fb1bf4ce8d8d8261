import { describe, expect, test } from 'vitest';
import { refusal, render, renderObjects, scopeWith, templatesOf, valueOf } from './fixture.ts';

describe('secrets', () => {
  const values = { PASSWORD: 'hunter2', USER: 'ann' };
  const secret = (body: string) => `apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n${body}`;

  test.each([
    'a: {{params.PASSWORD}}',
    'a: |\n  x={{base64 (concat "p" (upper params.PASSWORD))}}',
    'a: {{sha256 params.PASSWORD}}',
    'a: {{default null params.PASSWORD}}',
    'a: {{json params}}',
    'a: {{get params "PASSWORD"}}',
    'a: "{{#each params}}{{this}}{{/each}}"',
    'a: "{{#each (split params.PASSWORD "") as |c|}}{{c}}{{/each}}"',
    'a: "{{#each (dict params.PASSWORD 1)}}{{@key}}{{/each}}"',
    'a: "{{#with (dict "k" params.PASSWORD) as |m|}}{{m.k}}{{/with}}"',
    'a: {{> show value=params.PASSWORD}}',
    '{{params.PASSWORD}}: 1',
  ])('%j is refused outside a Secret', (text) => {
    const message = refusal(() => render(text, values, { 'templates/_show.yaml': '{{value}}' }));
    expect(message).toMatch(/^templates\/\w+.yaml:\d+:\d+: a secret/);
    expect(message).not.toMatch(/hunter2/i);
  });

  test("only a core Secret's data and stringData take one", () => {
    const [made] = renderObjects(
      secret('data: {a: {{base64 params.PASSWORD}} }\nstringData: {{dict "b" params.PASSWORD}}'),
      values,
    );
    expect(made).toMatchObject({ data: { a: btoa('hunter2') }, stringData: { b: 'hunter2' } });
    expect(
      refusal(() => renderObjects(secret('stringData: {a: &p {{params.PASSWORD}} }\ntype: *p'), values)),
    ).toMatch(/into type of a Secret/);
    expect(
      refusal(() =>
        renderObjects(secret('data: {a: {{params.PASSWORD}} }').replace('v1', 'x.io/v1'), values),
      ),
    ).toMatch(/a secret/);
  });

  test('each item of a List is judged by its own kind', () => {
    const list = (kind: string) =>
      `kind: List\nitems:\n- {apiVersion: v1, kind: ${kind}, metadata: {name: s}, data: {a: {{params.PASSWORD}} } }`;
    expect(renderObjects(list('Secret'), values)).toHaveLength(1);
    expect(refusal(() => renderObjects(list('ConfigMap'), values))).toMatch(/data.a of a ConfigMap/);
  });

  test('a branch on a secret, and its neighbours in params, are not secret', () => {
    expect(render('a: {{#if params.PASSWORD}}set{{/if}}\nb: {{get params "USER"}}', values)).toEqual({
      a: 'set',
      b: 'ann',
    });
  });

  test.each([
    '{{int params.PASSWORD}}',
    '{{fail params.PASSWORD}}',
    '{{file params.PASSWORD}}',
    '{{matches "a" (concat "(" params.PASSWORD)}}',
  ])('the error of %s does not show it', (text) =>
    expect(refusal(() => valueOf(text, values))).not.toContain('hunter2'),
  );

  test('a spec takes one only where that is allowed', () => {
    const [templates, scope] = [templatesOf({}, values), scopeWith(values, { previous: values })];
    expect(refusal(() => templates.renderText('{{previous.PASSWORD}}', scope))).toMatch(
      /a secret may go only/,
    );
    expect(templates.renderValue(['{{params.PASSWORD}}'], scope, { allowSecrets: true })).toEqual([
      'hunter2',
    ]);
    expect(templates.carriesSecret({ a: ['x{{params.PASSWORD}}'] }, scope)).toBe(true);
    expect(templates.carriesSecret({ a: ['x{{params.USER}}'] }, scope)).toBe(false);
  });
});
