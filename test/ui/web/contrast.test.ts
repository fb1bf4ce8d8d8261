// The colours must meet WCAG 2's level AA: 4.5 to 1 for text, and 3 to 1 for lines that carry meaning.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const css = readFileSync(new URL('../../../ui/web/styles/theme.css', import.meta.url), 'utf8');

function luminance(name: string, theme: number) {
  const hex = new RegExp(`--${name}: light-dark\\(#(\\w{6}), #(\\w{6})\\)`).exec(css)![theme + 1];
  const [red, green, blue] = [...Buffer.from(hex, 'hex')].map((byte) =>
    byte / 255 <= 0.04045 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const plain = ['page', 'surface', 'sunken'];
const tinted = ['good', 'bad', 'warn', 'busy', 'ask'].map((tone) => `${tone}-ground`);

test.for([
  ...['text', 'muted', 'accent', 'good', 'bad', 'warn', 'ask'].map((ink) => [
    ink,
    4.5,
    [...plain, ...tinted],
  ]),
  ['on-accent', 4.5, ['accent', 'bad']],
  ['line', 3, plain],
])('%s has a contrast of %d in both themes', ([ink, least, grounds]) => {
  for (const [theme, name] of ['light', 'dark'].entries()) {
    for (const ground of grounds) {
      const both = [luminance(ink, theme) + 0.05, luminance(ground, theme) + 0.05];
      expect(Math.max(...both) / Math.min(...both), `on ${name} ${ground}`).toBeGreaterThanOrEqual(least);
    }
  }
});
