// Collects all template helpers by name.
import { collectionHelpers } from './collections.ts';
import { comparisonHelpers } from './comparison.ts';
import { editingHelpers } from './editing.ts';
import { encodingHelpers } from './encodings.ts';
import { forms, type Form } from './forms.ts';
import type { Helper } from './helper.ts';
import { numberHelpers } from './numbers.ts';
import { textHelpers } from './text.ts';

export const helpers: ReadonlyMap<string, Helper | Form> = new Map(
  Object.entries({
    ...forms,
    ...comparisonHelpers,
    ...numberHelpers,
    ...textHelpers,
    ...collectionHelpers,
    ...editingHelpers,
    ...encodingHelpers,
  }),
);
