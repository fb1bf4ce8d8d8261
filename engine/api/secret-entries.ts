// Decides which values of a Secret are masked. Secrets also hold ports, hosts and user names, and masking those
// would garble ordinary output.
import { isUtf8 } from 'node:buffer';
import type { KubeObject } from './kube-object.ts';

const CREDENTIAL_KEY = /pass|pwd|secret|token|credential|apikey|(?:^|[^a-z])(?:pw|pin|otp|key)(?![a-z])/i;
const ORDINARY_KEY =
  /(?:^|[^a-z]|^pg|^db)(?:user(?:_?name)?|login|port|host(?:_?name)?|database|db(?:_?name)?|namespace|region|bucket|type|provider|protocol|mechanism|(?:ssl)?mode|crt)$/i;
const ORDINARY_VALUE = /^(?:true|false|yes|no|on|off|\d{1,5})?$/i;
/** Such a number could be a PIN or a code, so only its key can show that it is a setting. */
const MAY_BE_A_CODE = /^\d{4,}$/;
const MEASURE_KEY =
  /port|timeout|interval|size|limit|count|(?:^|[^a-z])(?:max|min|ttl|seconds|ms|uid|gid)(?![a-z])/i;
const PASSWORD_IN_URL = /:\/\/[^\s:/@]*:([^\s@/]+)@/g;
const PASSWORD_IN_FILE =
  /(?:password|passwd|secret|token|key|"auth)["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;&]+))|^(?:requirepass|masterauth)[ \t]+"?([^\s"]+)/gim;

/** Whether the text is a boolean or a small number, which appear in any program's output. */
export function isOrdinaryValue(text: string): boolean {
  return ORDINARY_VALUE.test(text.trim());
}

function isSetting(key: string, text: string): boolean {
  return isOrdinaryValue(text) && (!MAY_BE_A_CODE.test(text.trim()) || MEASURE_KEY.test(key));
}

/** A program that is given a URL or a file of settings may print the password in it alone. */
function passwordsWithin(text: string): string[] {
  return [...text.matchAll(PASSWORD_IN_URL), ...text.matchAll(PASSWORD_IN_FILE)]
    .map((match) => match.slice(1).join(''))
    .filter((password) => !isSetting('', password));
}

/** Returns the values to mask under the given keys, or under all keys if none is given. */
export function secretValuesIn(secret: KubeObject, keys?: string[]): string[] {
  return Object.entries(secret.data ?? {}).flatMap(([key, encoded]) => {
    if (keys?.length && !keys.includes(key)) return [];
    const bytes = Buffer.from(encoded, 'base64');
    if (!isUtf8(bytes)) return [encoded];
    const text = bytes.toString();
    const words = key.replaceAll(/([a-z])([A-Z])/g, '$1_$2');
    const isOrdinary = !CREDENTIAL_KEY.test(words) && (ORDINARY_KEY.test(words) || isSetting(words, text));
    return [...(isOrdinary ? [] : [text]), ...passwordsWithin(text)];
  });
}
