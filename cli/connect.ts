export { connectCluster as connect } from '../engine/entry-points/setup.ts';
