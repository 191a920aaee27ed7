export type Severity = 'error' | 'warning'

interface CodeDefinition {
  severity: Severity
  /** Picks the words between the workload's name and the headline, such as "would stay Pending:". */
  lead?: 'stuck' | 'waits' | 'unknown'
  /** Every user sees it, so it holds no fact about the cluster. */
  headline: string
  /** General advice, for when there is no simulated fix or the user may not see it. */
  help?: string
}

const withLead =
  (severity: Severity, lead?: CodeDefinition['lead']) =>
  (headline: string, help?: string): CodeDefinition => ({ severity, lead, headline, help })

const stuck = withLead('error', 'stuck')
const waits = withLead('warning', 'waits')
const unknown = withLead('warning', 'unknown')
const error = withLead('error')
const warning = withLead('warning')

const checkLabels = 'correct the field, or ask which labels the nodes have'
const allowUnavailable = 'set maxUnavailable: 1 in its rolling update'

/** Every finding code, with its default severity and its words. docs/findings.md has an entry for each. */
export const codes = {
  'unmatched-selector': stuck('no node has a label that it requires', checkLabels),
  'selector-conflict': stuck('no node has all the labels that it requires', checkLabels),
  'untolerated-taint': stuck(
    'every matching node has a taint that it does not tolerate',
    'add a toleration, or select other nodes',
  ),
  'insufficient-resource': stuck(
    'it requests more than any matching node has',
    "check the request's name, amount and unit, or add a larger node",
  ),
  'unknown-node': stuck('there is no node with its nodeName', 'correct or remove nodeName'),
  'host-port-taken': stuck('its host port is in use on every matching node', 'use another host port, or none'),
  'volume-unreachable': stuck('no matching node can use its volume', 'select nodes that can reach the volume'),
  'missing-topology-key': stuck('no matching node has its topology key as a label', 'correct the topologyKey'),
  'anti-affinity-blocked': stuck(
    'anti-affinity excludes every matching node',
    'narrow the anti-affinity, or make it preferred',
  ),
  'too-many-replicas': stuck('some of its replicas cannot get a node', 'lower replicas, or relax the constraint'),
  'daemonset-does-not-fit': stuck(
    'its pod does not fit on a node that it targets',
    'make the pod fit, or target fewer nodes',
  ),
  'release-does-not-fit': error(
    'and other workloads of its release cannot all get a node',
    'lower their replicas or requests, relax what keeps them apart, or add nodes',
  ),
  'rollout-deadlock': error('would hang in this rolling update: no new pod fits beside the old ones', allowUnavailable),
  'missing-cpu-unit': error(
    'requests whole cores where its memory shows that millicores were meant',
    'write the cpu with the unit m, as in 500m',
  ),
  'invalid-manifest': error('would be refused by the API server'),
  'pod-lost': error('would be deleted, and no controller would create it again'),
  'evicted-without-room': error('would have pods evicted, and no node has room for them'),
  'eviction-blocked': error('would hold up the drain: a PodDisruptionBudget refuses the eviction of its pods'),
  'nodes-cordoned': stuck('every node that it could use would be cordoned', 'add a node for it first'),
  'pods-evicted': warning('would have pods evicted'),
  'next-rollout-deadlock': warning(
    'would hang in its next rolling update: no new pod fits beside the old ones',
    allowUnavailable,
  ),
  'multi-attach': warning(
    'may hang in a rolling update: a new pod on another node cannot attach the disk that an old pod holds',
    'use a ReadWriteMany volume, or a disk for each replica; for one replica, the strategy Recreate is enough',
  ),
  'node-unavailable': waits('no matching node is available now'),
  'no-room-now': waits('there is no room for it now'),
  'needs-new-node': waits('an autoscaler has to add a node first'),
  'volume-pending': waits('one of its claims is not ready'),
  'missing-class': waits('a class that it names does not exist yet'),
  'missing-resource-claim': waits('a ResourceClaim or ResourceClaimTemplate that it names does not exist yet'),
  'missing-partner': waits('no pod satisfies its required pod affinity yet'),
  'release-waits': warning(
    'fits alone, but podfit found no room now for it and the rest of its release together',
    'free some room or add a node, unless an autoscaler will',
  ),
  'depends-on-release': warning(
    'fits only once the rest of its release is applied, so admission, which sees it alone, may deny it',
    'apply the change that makes room first, or set the annotation podfit.dev/ignore: "<reason>"',
  ),
  'not-simulated': warning('is not judged: something other than the default scheduler places its pods'),
  'unreadable-workload': warning('is not judged: podfit cannot tell which pods its controller makes'),
  'pod-refused': warning('would get no pods: the API server would refuse each one'),
  'quota-needs-resources': warning(
    'would get no new pods: a container lacks a request or limit that a ResourceQuota requires',
    "state it in the container's resources, or give the namespace a LimitRange with defaults",
  ),
  'quota-exceeded': warning(
    'needs more than a ResourceQuota leaves for it, so the API server would refuse pods',
    'ask for fewer or smaller pods, or have the quota raised',
  ),
  'rollout-over-quota': warning(
    'would hang in this rolling update: a ResourceQuota leaves no room for the extra pod',
    `${allowUnavailable}, or have the quota raised`,
  ),
  'next-rollout-over-quota': warning(
    'would hang in its next rolling update: a ResourceQuota leaves no room for the extra pod',
    `${allowUnavailable}, or have the quota raised`,
  ),
  'release-over-quota': warning(
    'and other workloads of its release together need more than a ResourceQuota leaves for them',
    'ask for fewer or smaller pods, or have the quota raised',
  ),
  'pods-not-created': warning('lacks pods that its controller has not created'),
  'pod-pending': warning('has a Pending pod, although podfit finds a node for it'),
  'rollout-stalled': warning('has a rollout that is held up', 'see why its newest pods are not ready, or roll it back'),
  'unknown-replicas': unknown('it fits only if applying it resets its replicas'),
  'unseen-nodes': unknown('it fits only on a new node of a kind that podfit cannot see'),
  'unseen-toleration': unknown('it fits only if admission changes its pods'),
  'unseen-capability': unknown('it needs a resource or label that no node has yet'),
  'unseen-feature-gate': unknown('it fits only if a feature gate is off'),
  'incomplete-view': unknown("podfit's view of the cluster is incomplete"),
  'unseen-value': unknown('its placement depends on a value that podfit cannot see'),
  'unplaceable-template': warning('creates no pod now, but a pod from its template would stay Pending'),
  'namespace-selector': warning("would not run if its namespace's node selector is enforced"),
  'wrong-unit': warning('asks for only a few bytes of memory'),
  'misplaced-field': warning('has a placement field that is misspelt or at the wrong depth'),
  'wrong-operating-system': warning(
    'can be placed on a node of the wrong operating system, where it cannot start',
    'add kubernetes.io/os to its nodeSelector',
  ),
  'eviction-loop': warning(
    'would be placed, evicted and placed again without end',
    'remove tolerationSeconds, or the toleration',
  ),
}

export type Code = keyof typeof codes

const subjects = { stuck: 'would stay Pending: ', waits: 'would wait for a node: ', unknown: 'may stay Pending: ' }

/** The finding's first line, about a workload with this title. */
export const headlineFor = (title: string, { lead, headline }: CodeDefinition, leads = subjects): string =>
  `${title} ${lead ? leads[lead] : ''}${headline}`
