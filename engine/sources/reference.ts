// Tells a URL from a path, and shows it without its secrets.

export const URL_START = /^[a-z]+:\/\//;

/** Returns the reference for messages, without a URL's password or signed query. */
export function shownReference(reference: string): string {
  return URL_START.test(reference) ? reference.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '') : reference;
}
