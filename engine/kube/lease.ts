// The entry point for Leases. An executor holds its own with ExecutorLease, and watches those of others expire.
export { ExecutorLease, type LeaseOptions } from './lease/executor-lease.ts';
export { isLive, LEASE, whenLapsed } from './lease/expiry.ts';
