// A sign is one thing in a status that speaks for or against the object's health.

export interface Sign {
  /** `fatal` is bad, and will not heal. `hint` is good, unless the object's own phase is a word that nobody knows. */
  says: 'fatal' | 'bad' | 'good' | 'hint' | 'unclear';
  /** Such as `Ready=False (NoQuorum)` or `phase is Pending`. */
  text: string;
}
