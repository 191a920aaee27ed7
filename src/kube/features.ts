interface Feature {
  /** The first minor version of Kubernetes 1 in which it is on by default, unless its comment says otherwise. */
  since?: number
  /** The last minor version that has it. */
  until?: number
  /**
   * What to assume when the version is not known, as with a plain cluster file. Where one way of counting replaced
   * another, both are assumed, and a pod is stuck only if it is under each.
   */
  ifUnknown: boolean
}

/** Every behaviour that depends on the Kubernetes version. */
const table = {
  /** Claims for the in-tree Portworx provisioner go to its CSI driver. */
  portworxMigration: { since: 31, ifUnknown: false },
  /** The API server refuses a value in required node affinity that is not a valid label value. */
  nodeAffinityValueValidation: { since: 33, ifUnknown: true },
  /** Older API servers drop a pod's own `spec.resources`, without validating it. */
  podLevelResources: { since: 34, ifUnknown: true },
  /** The scheduler counts the host ports of sidecar containers. */
  sidecarHostPorts: { since: 34, ifUnknown: true },
  /** A DeviceClass can stand behind an extended resource. Its gate may be on from 1.34, and is by default from 1.36. */
  extendedResourcesThroughDra: { since: 34, ifUnknown: true },
  /** The toleration operators Gt and Lt. Their gate is off by default, but the API does not show it. */
  comparisonTolerations: { since: 35, ifUnknown: true },
  /** Binding copies the node's zone and region labels to the pod. */
  podTopologyLabels: { since: 35, ifUnknown: true },
  /** The scheduler keeps a pod off nodes that do not declare the features it uses. */
  nodeDeclaredFeatures: { since: 36, ifUnknown: false },
  /** Mutators can come from the API server's files. Its gate may be on from 1.36, and is by default from 1.37. */
  admissionFromFiles: { since: 36, ifUnknown: true },
  /** A missing pod-level request is filled in before LimitRanges and mutators act on the containers. */
  podLevelDefaultsBeforeAdmission: { until: 36, ifUnknown: true },
  /** It is filled in after they have acted. */
  podLevelDefaultsAfterAdmission: { since: 37, ifUnknown: true },
  /** A pod that is being resized holds the sum of each container's largest amount. */
  resizeByContainer: { until: 36, ifUnknown: true },
  /** It holds the largest of its specified, allocated and actual totals. */
  resizeByPodTotal: { since: 37, ifUnknown: true },
  /** A volume mount can have `bindMountOptions`. Its gate is off by default. */
  bindMountOptions: { since: 37, ifUnknown: false },
  /** A CSIDriver can keep pods off the nodes that it is not installed on. */
  requiredCsiDrivers: { since: 37, ifUnknown: false },
  /** A Job can ask for a gang or a topology in `spec.scheduling`. Its gate is off by default. */
  jobScheduling: { since: 37, ifUnknown: false },
} satisfies Record<string, Feature>

export type Features = Record<keyof typeof table, boolean>

/** `serverVersion` is as the API server reports it, such as `v1.33.2-eks-1`. */
export function featuresOf(serverVersion = ''): Features {
  const minor = /^v1\.(\d+)/.exec(serverVersion)?.[1]
  const isOn = ({ since = 0, until = Infinity, ifUnknown }: Feature): boolean =>
    minor === undefined ? ifUnknown : Number(minor) >= since && Number(minor) <= until
  return Object.fromEntries(Object.entries(table).map(([name, feature]) => [name, isOn(feature)])) as Features
}
