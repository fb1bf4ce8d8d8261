// Upgrades small charts with the real Helm. No object is live, so the previous rendering is what counts.
import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Rendering } from '../../../engine/helm/rendering.ts';
import { renderChart } from '../../../engine/helm/render.ts';
import { EarlierObjects } from '../../../engine/renderings/random/earlier-objects.ts';
import { keepRandomValues } from '../../../engine/renderings/random/keep.ts';
import { configMap, helmEnv, objectIn, requestFor, secret } from '../helm/charts.ts';

async function install(template: string, values = {}) {
  const env = await helmEnv();
  const files = { 'templates/all.yaml': template };
  const installed = await renderChart(requestFor(files, { values }), { env });
  const upgrade = async (changed: object, { isTakeOver = false, now = Date.now() } = {}) => {
    const request = requestFor(files, { values: { ...values, ...changed } });
    const render = (chart = request.chart): Promise<Rendering> => renderChart({ ...request, chart }, { env });
    const [rendering, again] = await Promise.all([render(), render()]);
    const earlier = new EarlierObjects({ get: async () => undefined }, 'shop', installed);
    return keepRandomValues({
      request,
      rendering,
      again,
      earlier,
      isTakeOver,
      now,
      renderChart: render as never,
    });
  };
  return { installed, upgrade };
}

const dataOf = (rendering: Rendering, name: string) => objectIn(rendering, name).stringData;

test('a password stays wherever it stands, and what is random on purpose changes', async () => {
  const { installed, upgrade } = await install(
    `{{ $password := .Values.password | default (randAlphaNum 20) }}
${secret('db', 'password: {{ $password }}', 'user: {{ .Values.user }}')}
${secret('client', 'url: postgres://app:{{ $password }}@{{ .Values.host }}/shop')}
${configMap('ids', 'cluster: {{ uuidv4 }}')}
{{ if .Values.more }}
${secret('more', 'auth: {{ printf "app:%s" $password | b64enc }}', 'own: x{{ randAlphaNum 20 }}')}
{{ end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  template:
    metadata:
      annotations:
        checksum/db: {{ cat $password .Values.user | sha256sum | quote }}
        roll-me: {{ randAlphaNum 20 | quote }}
    spec: {volumes: [{name: db, secret: {secretName: db}}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: "test-{{ randAlphaNum 20 | lower }}", annotations: {helm.sh/hook: test}}}
`,
    { user: 'app', host: 'db' },
  );
  const { password } = dataOf(installed, 'db');
  const annotationsOf = (rendering) => objectIn(rendering, 'app').spec.template.metadata.annotations;
  const before = annotationsOf(installed);

  const moved = await upgrade({ host: 'other', more: true });
  expect(dataOf(moved, 'db').password).toBe(password);
  expect(dataOf(moved, 'client').url).toBe(`postgres://app:${password}@other/shop`);
  expect(atob(dataOf(moved, 'more').auth)).toBe(`app:${password}`);
  expect(objectIn(moved, 'ids')).toEqual(objectIn(installed, 'ids'));
  expect(annotationsOf(moved)['checksum/db']).toBe(before['checksum/db']);
  expect(annotationsOf(moved)['roll-me']).not.toBe(before['roll-me']);
  expect(moved.hooks[0]?.object.metadata.name).not.toBe(installed.hooks[0]?.object.metadata.name);

  const renamed = await upgrade({ user: 'root' }, { isTakeOver: true });
  expect(dataOf(renamed, 'db')).toEqual({ password, user: 'root' });
  expect(annotationsOf(renamed)['checksum/db']).not.toBe(before['checksum/db']);
  expect(annotationsOf(renamed)['roll-me']).toBe(before['roll-me']);

  expect(dataOf(await upgrade({ password: 'asked-for' }), 'client').url).toContain(':asked-for@');
});

test('a password that cannot be kept is refused, with the value to set', async () => {
  const { upgrade } = await install(
    `{{ $password := .Values.auth.password | default (randAlphaNum 20) }}
${secret('db', "{{ .Values.key }}: '{{ printf .Values.format $password }}' # password")}`,
    { auth: {}, key: 'password', format: 'pw=%s' },
  );
  await expect(upgrade({ format: '{"secret": "%s"}' })).rejects.toThrow(
    /makes up password of Secret db at random, and kplan cannot keep it: .* Set the value auth\.password/,
  );
  await expect(upgrade({ key: 'admin-password' })).rejects.toThrow('it may take the place of password');
});

test('a hash follows a given password, and stays with a random one', async () => {
  const { installed, upgrade } = await install(
    `{{ $own := randAlphaNum 20 }}
${secret('users', 'given: {{ htpasswd "a" .Values.password }}', 'own: {{ $own }}', 'hash: {{ htpasswd "b" $own }}')}`,
    { password: 'first' },
  );
  const [before, after] = [
    dataOf(installed, 'users'),
    dataOf(await upgrade({ password: 'second' }), 'users'),
  ];
  expect(after).toMatchObject({ own: before.own, hash: before.hash });
  expect(after.given).not.toBe(before.given);

  delete before.own;
  expect(dataOf(await upgrade({}), 'users').hash).not.toBe(before.hash);
});

test('a new hash of a password that is kept is refused', async () => {
  const { upgrade } = await install(
    `{{ $password := .Values.password | default (randAlphaNum 20) }}
${secret('db', 'plain: {{ $password }}', '{{ if .Values.proxy }}', 'md: {{ cat "a" $password | sha1sum }}x', '{{ end }}')}`,
  );
  await expect(upgrade({ proxy: true })).rejects.toThrow(
    /a new hash of a random password.* Set the value password/,
  );
});

test('certificates stay with their keys, and are replaced together for other names or near their end', async () => {
  const { installed, upgrade } = await install(
    `{{ $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}
{{ range $name, $host := .Values.tls }}
{{ $leaf := genSignedCertWithKey $host nil (list $host) 30 $ca (genPrivateKey "ecdsa") }}
${secret('{{ $name }}', 'tls.crt: {{ quote $leaf.Cert }}', 'tls.key: {{ quote $leaf.Key }}')}
{{ end }}
${configMap('trust', 'caBundle: {{ b64enc $ca.Cert }}')}`,
    { tls: { web: 'web.test' } },
  );
  expect((await upgrade({})).objects).toEqual(installed.objects);

  const inAMonth = Date.now() + 29 * 24 * 3600 * 1000;
  for (const renewed of [await upgrade({ tls: { web: 'www.test' } }), await upgrade({}, { now: inAMonth })]) {
    const leaf = new X509Certificate(dataOf(renewed, 'web')['tls.crt']);
    const authority = new X509Certificate(atob(objectIn(renewed, 'trust').data.caBundle));
    expect(dataOf(renewed, 'web')['tls.key']).not.toBe(dataOf(installed, 'web')['tls.key']);
    expect(leaf.verify(authority.publicKey)).toBe(true);
  }
  await expect(upgrade({ tls: { web: 'web.test', api: 'api.test' } })).rejects.toThrow(
    /of Secret api at random, .* works only with a new key or authority/,
  );
});
