// Tells the queue when a job has stopped working and only waits, so that its slot can go to another job.

/** A job that has had no request in flight for this many milliseconds counts as waiting. */
const QUIET = 100;
/** After this long a job always counts as waiting, so that a slow webhook cannot hold up other tenants. */
const LONGEST = 5000;

/** Counts one job's requests in flight. It does not need to know what the job waits for. */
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
