import { expect, test } from 'vitest';
import { packageFiles } from '../engine/package/fixture.ts';
import { kplan } from '../support/cli.ts';
import { writePackage } from '../support/package-folder.ts';

test.concurrent.for([
  ['update --instance a --instance b', '--instance is given twice'],
  ['-n a uninstall --instance a --namespace=b', '--namespace is given twice'],
  ['install web --wait --no-wait', '--wait and --no-wait contradict each other'],
  ['install web --dry-run=client --dry-run', '--dry-run is given twice'],
  ['package import-kudo a --out b --child k=c --child k=d', '--child k is given twice'],
])('kplan %s is refused', async ([line, message]) => {
  const { code, output } = await kplan(line.split(' '));
  expect(output).toContain(message);
  expect(code).toBe(2);
});

test.concurrent(
  'a flag may be repeated with the same value, but a key may not get two Secrets',
  async (context) => {
    const folder = await writePackage(context, packageFiles({ parameters: [{ name: 'P', secret: true }] }));
    const install = (more: string) =>
      kplan([
        'install',
        folder,
        ...`--dry-run=client -o yaml -n a -n a --value-from P=s:a ${more}`.split(' '),
      ]);
    expect((await install('--value-from P=s:a')).code).toBe(0);
    expect((await install('--value-from P=s:b')).output).toContain('--value-from P is given twice');
  },
);
