// Declares how a user chooses a Helm chart and gives it values. The types are public.
import type { JsonObject } from '../util/json.ts';

/** These are Helm's flags. They apply in this order, whatever their order on the command line. */
export interface ChartValuesRequest {
  /** `--reset-values`: begin with no values, and not with those that the Instance or the Helm release has. */
  reset?: boolean;
  /** `-f`: paths, URLs, or `-` for standard input. */
  files?: string[];
  /** Counts as one more file. */
  values?: JsonObject;
  setJson?: string[];
  set?: string[];
  setString?: string[];
  setFile?: string[];
  setLiteral?: string[];
}

/** These are Helm's `--repo` and `--version`, which choose a chart. */
export interface ChartChoice {
  repository?: string;
  /** A version, or a range such as ^1.2. The default is the latest. */
  version?: string;
}
