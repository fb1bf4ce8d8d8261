import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { importKudo } from '../../../../engine/authoring/kudo/import-kudo.ts';
import { ensureImage } from '../../../cluster/image.ts';
import { curl } from '../../../cluster/images/curl.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { convert } from './convert.ts';
import { OLD_CRD, shop } from './shop-package.ts';

async function importShop(context: TestContext) {
  const folder = await writePackage(context, shop);
  await importKudo(folder, join(folder, 'new'));
  return join(folder, 'new');
}

const base64 = (text: string) => Buffer.from(text, 'latin1').toString('base64');

test.concurrent('an imported package with every kind of KUDO task deploys and updates', async (context) => {
  await requireRealPods(context);
  const [ns, folder] = await Promise.all([testNamespace(context), importShop(context), ensureImage(curl)]);
  const installed = await ns.kplan(['install', folder, '--instance', 'shop', '-o', 'json']);
  expect(installed.code, installed.output).toBe(0);

  const motto = String.raw`a="b" \n c`;
  const key = base64('\x00\xffkey');
  expect((await ns.get('Secret', 'shop-files-key')).data).toEqual({ 'key.bin': key });
  expect((await ns.get('Secret', 'shop-files-secretenv')).data).toEqual({
    OWNER: base64('Ann'),
    MOTTO: base64(motto),
  });
  expect((await ns.get('ConfigMap', 'shop-files-env')).data).toEqual({ OWNER: 'Ann', MOTTO: motto });
  expect((await ns.get('ConfigMap', 'shop-files-envfile')).binaryData).toEqual({
    'shop.env': base64(`# settings\n\n  OWNER=Ann\nMOTTO=${motto}`),
  });
  expect(installed.stdout).not.toContain(key);
  expect((await ns.get('ConfigMap', 'shop-stock')).data).toEqual({
    'shelf-0': 'shop 1.10 cold',
    'shelf-1': 'shop 1.10 cold',
  });
  expect(await ns.get('ConfigMap', 'shop-banner')).toBeDefined();

  const refused = await ns.kplan(['update', '--instance', 'shop', '-p', 'OWNER=Bob']);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('OWNER') });
  const updated = await ns.kplan(['update', '--instance', 'shop', '-p', 'BANNER=false', '-p', 'SHELVES=1']);
  expect(updated.code, updated.output).toBe(0);
  expect(await ns.get('ConfigMap', 'shop-banner')).toBeUndefined();
  expect((await ns.get('ConfigMap', 'shop-stock')).data).toEqual({ 'shelf-0': 'shop 1.10 cold' });
  expect((await ns.get('Secret', 'shop-files-key')).data).toEqual({ 'key.bin': key });
});

test.concurrent('the API server accepts a converted v1beta1 CRD', async (context) => {
  const ns = await testNamespace(context);
  const [crd] = convert({ templates: { 'crd.yaml': OLD_CRD } }).render('crd.yaml');
  const applied = await ns.kubectl(['apply', '--server-side', '--dry-run=server', '-f', '-'], {
    input: JSON.stringify(crd),
  });
  expect(applied).toMatchObject({ code: 0, stderr: '' });
});
