/** By code unit. The first localeCompare loads ICU, which takes a tenth of a short command. */
export function compareText(a = '', b = ''): number {
  return a < b ? -1 : Number(a > b);
}
