const QUIET = 100;
// A slow webhook must not keep other tenants from the workers.
const LONGEST = 5000;

/** Tells work from waiting by the requests in flight, whatever it is that is waited for. */
export class Activity {
  private calls = 0;
  private readonly quiet: NodeJS.Timeout;
  private readonly longest: NodeJS.Timeout;

  constructor(onWaiting: () => void) {
    this.quiet = setTimeout(() => this.calls === 0 && onWaiting(), QUIET);
    this.longest = setTimeout(onWaiting, LONGEST);
  }

  readonly onCall = (answer: Promise<unknown>): void => {
    const answered = (): void => {
      if (--this.calls === 0) this.quiet.refresh();
    };
    this.calls++;
    answer.then(answered, answered);
  };

  end(): void {
    clearTimeout(this.quiet);
    clearTimeout(this.longest);
  }
}
