// Says that a random value cannot be kept, and which value to set in its place.
import { nameOf } from '../../api/kube-object.ts';
import type { ChartSpec } from '../../helm/rendering.ts';
import { soundsSecret } from '../../helm/secret-texts.ts';
import { InputError } from '../../util/errors.ts';
import { keyOfField, type RandomField } from './random-fields.ts';
import { valuesBehind } from './value-names.ts';

const MOST_NAMES = 3;

export function refusal({ chart }: ChartSpec, random: RandomField, why: string): InputError {
  const { object, source } = random.chartObject;
  const key = keyOfField(random);
  const { ofField, ofFile } = valuesBehind(chart, source, key);
  const [names = []] = [ofField.filter(soundsSecret), ofFile.filter(soundsSecret), ofField].filter(
    (each) => each.length > 0,
  );
  const advice =
    names.length > 0
      ? `Set the value ${names.slice(0, MOST_NAMES).join(' or ')} to what is in use now`
      : `${source} reads no value for it`;
  return new InputError(
    `chart ${chart.metadata.name} makes up ${key} of ${nameOf(object)} at random, and kplan cannot keep it: ` +
      `${why}. ${advice}. To accept a new one, remove the earlier one from the live object and try again`,
  );
}
