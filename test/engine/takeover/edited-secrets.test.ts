import { expect, test } from 'vitest';
import { keyOf, refOf } from '../../../engine/api/kube-object.ts';
import type { Rendering } from '../../../engine/helm/rendering.ts';
import { withEditedSecrets } from '../../../engine/takeover/edited-secrets.ts';
import { secret } from '../../support/manifests.ts';

const renderingOf = (data: object) =>
  ({ objects: [{ object: secret('auth', data) }] }) as unknown as Rendering;

test('a password that was changed by hand stays, unless a value sets it or Helm itself changed it', () => {
  const written = { rotated: 'old', given: 'mine', halfway: 'one', same: 'same', removed: 'back' };
  const now = { rotated: 'new', given: 'edited', halfway: 'two', same: 'same', added: 'theirs' };
  const data = Object.fromEntries(Object.entries(now).map(([key, text]) => [key, btoa(text)]));
  const live = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'auth' }, data };
  const { objects } = withEditedSecrets(renderingOf(written), {
    values: { auth: { password: 'mine' } },
    others: [renderingOf({ ...written, halfway: 'two' })],
    live: new Map([[keyOf(refOf(live)), live]]),
  });
  const { rotated: _rotated, ...rest } = written;
  expect(objects[0]?.object).toEqual({ ...secret('auth', rest), data: { rotated: btoa('new') } });
});
