// Defines the helpers that return a changed copy of a list, a map or a text.
import { canonicalJson, type Json } from '../../../util/json.ts';
import { asText } from '../../data.ts';
import { binary, type Helper, type HelperTable, needList, needMap, unary } from './helper.ts';

function keepEntries(keepNamed: boolean): Helper {
  return {
    arity: [1, Infinity],
    call: ([map = null, ...keys]) => {
      const named = new Set(keys.map(asText));
      return Object.fromEntries(
        Object.entries(needMap(map ?? {})).filter(([key]) => named.has(key) === keepNamed),
      );
    },
  };
}

function without([list, ...items]: Json[]): Json {
  const unwanted = new Set(items.map(canonicalJson));
  return needList(list).filter((item) => !unwanted.has(canonicalJson(item)));
}

function trimAll(text: Json, unwanted: Json): string {
  const [characters, trimmed] = [Array.from(asText(text)), new Set(asText(unwanted))];
  const isKept = (character: string): boolean => !trimmed.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

export const editingHelpers: HelperTable = {
  pick: keepEntries(true),
  omit: keepEntries(false),
  without: { arity: [1, Infinity], call: without },
  trimAll: binary(trimAll),
  capitalize: unary((text) =>
    asText(text).replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase()),
  ),
};
