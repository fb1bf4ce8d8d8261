// The release of Kubernetes that test clusters run, which KPLAN_TEST_KUBERNETES chooses.
const newest = '1.34.3';
const releases = ['1.30.3', newest];

export function kubernetesRelease(wanted = process.env.KPLAN_TEST_KUBERNETES) {
  if (!wanted) return newest;
  const release = releases.find((each) => each === wanted || each.replace(/\.\d+$/, '') === wanted);
  if (!release) throw new Error(`KPLAN_TEST_KUBERNETES is ${wanted}; choose from ${releases.join(', ')}`);
  return release;
}

/** The API server's flags that only some releases know. A mutating policy lets a test assign UIDs as OpenShift does. */
export function flagsOfRelease() {
  if (kubernetesRelease() !== newest) return [];
  return [
    '--feature-gates=MutatingAdmissionPolicy=true',
    '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
  ];
}
