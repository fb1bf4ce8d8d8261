// A sign is one thing in a status that speaks for or against the object's health.

/** One field or condition, and what it says about health. */
export interface Sign {
  /** `fatal` is bad and permanent. `hint` is good, unless the object's own phase is an unknown word. */
  says: 'fatal' | 'bad' | 'good' | 'hint' | 'unclear';
  /** Such as `Ready=False (NoQuorum)` or `phase is Pending`. */
  text: string;
}
