// Garage, a real S3 server, with rclone beside it so that tests can look into its buckets.
import type { Image } from '../image.ts';
import { condaLayer } from '../layers.ts';
import { rclone } from './rclone.ts';

export const s3Server: Image = {
  name: 'kplan.test/s3:test',
  layers: [...rclone.layers, condaLayer('garage', ['garage=2.2'], '/opt/garage')],
};
