// Defines the controller's options that several commands take.
import type { Option } from 'commander';
import { DEFAULT_MAX_INSTANCE_SERIES } from '../../engine/api/metrics-limit.ts';
import { numberOption } from './options.ts';

export function maxSeriesOption(): Option {
  const description = `the most metric series about single Instances (default: ${DEFAULT_MAX_INSTANCE_SERIES})`;
  return numberOption('--max-instance-series <number>', description, 0, 10_000_000);
}
