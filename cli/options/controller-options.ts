// Defines the controller's options that take a number.
import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_MAX_INSTANCE_SERIES } from '../../engine/api/metrics-limit.ts';

export function numberOption(flags: string, description: string, least: number, most: number): Option {
  return new Option(flags, description).argParser((text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  });
}

export function maxSeriesOption(): Option {
  const description = `the most metric series about single Instances (default: ${DEFAULT_MAX_INSTANCE_SERIES})`;
  return numberOption('--max-instance-series <number>', description, 0, 10_000_000);
}
