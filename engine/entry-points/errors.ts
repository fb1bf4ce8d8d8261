// The errors by which the CLI tells trouble with the cluster from bad input.
export {
  ApiError,
  isForbidden,
  LeaseLostError,
  UnreachableError,
  UnservedKindError,
} from '../kube/errors.ts';
