import { expect, test } from 'vitest';
import { imagesOf } from '../../scripts/playground.ts';

test('--image loads what a file exports, and refuses a file with no image', async () => {
  expect((await imagesOf('curl')).map(({ name }) => name)).toEqual([expect.stringContaining('curl')]);
  await expect(imagesOf('jre')).rejects.toThrow('jre.ts exports no image');
  await expect(imagesOf('absent')).rejects.toThrow('there is no test image absent');
});
