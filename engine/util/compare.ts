// Compares text for sorting.

/** Compares by code unit. `localeCompare` would load ICU, which takes a tenth of a short command's time. */
export function compareText(a = '', b = ''): number {
  return a < b ? -1 : Number(a > b);
}
