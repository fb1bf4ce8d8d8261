// Holds the default limit on metrics, which both the controller and `kplan init` need.

/** An Instance with one schedule has four series, so this is enough for 10,000 of them, and their failures. */
export const DEFAULT_MAX_INSTANCE_SERIES = 50_000;
