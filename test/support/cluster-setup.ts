import { testKubeconfig } from './kubeconfig.ts';

export default function setup() {
  testKubeconfig();
}
